#include "runner/formats/image/oiio_writer.hpp"

#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

/// For PNM, which holds no metadata.
class OiioWriter final : public ImageWriter {
 public:
  explicit OiioWriter(const WriterSetup& setup) : ImageWriter(setup) {}

 private:
  void write_page(const OutputPage& page, const RowSource& rows, Losses& /*losses*/) override {
    const OIIO::ImageSpec spec(page.format.size.width, page.format.size.height, page.format.channels,
                               oiio_type(page.format.type));
    FileSink sink(setup_.file);
    encode_page(setup_, sink, spec, spec.format, rows);
    sink.finish();
  }
};

}  // namespace

void encode_page(const WriterSetup& setup, Proxy& sink, const OIIO::ImageSpec& spec, OIIO::TypeDesc type,
                 const RowSource& rows) {
  const std::string& name = setup.options.format->name;
  std::unique_ptr<OIIO::ImageOutput> output = OIIO::ImageOutput::create(setup.options.format->plugin);
  if (!output) throw ImageError("this OpenImageIO cannot write " + name + ": " + OIIO::geterror());
  constexpr int kRows = 32;  // OpenEXR's compressions code at most as many together
  bool succeeded = output->set_ioproxy(&sink) && output->open(setup.file.path(), spec);
  for (int top = 0; succeeded && top < spec.height; top += kRows) {
    const int count = std::min(kRows, spec.height - top);
    succeeded = output->write_scanlines(top, top + count, 0, type, rows(top, count));
    sink.throw_any_failure();
  }
  succeeded = succeeded && output->close();
  const std::string message = output->geterror();
  output.reset();  // some writers flush only now
  sink.throw_any_failure();
  if (!succeeded || !message.empty())
    throw ImageError("cannot encode it as " + name + ": " + tidy_oiio_error(message, setup.file.path()));
}

std::unique_ptr<ImageWriter> create_with_oiio(const WriterSetup& setup) {
  return std::make_unique<OiioWriter>(setup);
}

}  // namespace gridkiln
