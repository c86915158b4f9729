#include "runner/formats/image/image_writer.hpp"

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/jpeg_segments.hpp"
#include "runner/formats/image/oiio_output.hpp"
#include "runner/formats/image/output_spec.hpp"

namespace gridkiln {
namespace {

class OiioWriter final : public ImageWriter {
 public:
  explicit OiioWriter(const WriterSetup& setup) : setup_(setup), sink_(setup.file), output_(setup, &sink_) {}

  std::vector<std::string> add_page(const OutputPage& page, const void* pixels) override {
    const std::string& format = setup_.options.format->name;
    // The GIF encoder would write past its canvas.
    if (size_ && *size_ != page.format.size)
      throw ImageError("its pages differ in size, which " + format + " cannot hold; save it as tiff");
    size_ = page.format.size;
    std::vector<std::string> losses;
    output_.add_page(output_spec(page, setup_, losses), pixels);
    if (format == "gif") losses.emplace_back("gif cannot hold more than 256 colours; they are reduced");
    return losses;
  }

  void finish() override {
    output_.close();
    sink_.finish();
  }

 private:
  WriterSetup setup_;
  FileSink sink_;
  OiioOutput output_;
  std::optional<ImageSize> size_;
};

}  // namespace

std::unique_ptr<ImageWriter> ImageWriter::create(const WriterSetup& setup) {
  prepare_oiio();
  const ImageFormat& format = *setup.options.format;
  if (setup.pages > 1 && !format.holds_pages) {
    throw ImageError("it has " + std::to_string(setup.pages) + " pages, and " + format.name +
                     " holds only one; save it as tiff");
  }
  if (format.name == "jpeg") return create_jpeg(setup);
  if (format.name == "tiff") return create_tiff(setup);
  if (format.name == "exr") return create_exr(setup);
  if (format.name == "webp") return create_webp(setup);
  return std::make_unique<OiioWriter>(setup);
}

void write_still_image(const File& file, const PixelFormat& format, const void* pixels) {
  const std::unique_ptr<ImageWriter> writer =
      ImageWriter::create({file, {format_by_extension(file.label())}});
  writer->add_page({format}, pixels);
  writer->finish();
}

std::string encode_in_memory(const Raster& picture, const std::string& format) {
  OIIO::ImageSpec spec(picture.format.size.width, picture.format.size.height, picture.format.channels,
                       OIIO::TypeDesc::UINT8);
  spec.attribute("compression", format == "png" ? "rle" : "jpeg:85");
  spec.attribute("png:filter", kPngAverageFilter);
  spec.attribute("jpeg:subsampling", "4:4:4");  // thin coloured lines would bleed
  return encode_bytes(spec, format, picture.bytes.data());
}

}  // namespace gridkiln
