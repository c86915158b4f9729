// OpenImageIO encodes each page as a file of its own, whose header and chunks then become a part. It refuses
// a data window that starts below 0, as every image with overscan does, and OpenEXR's writer of many parts
// keeps a compressor of nearly 2 MB for each until the end.
#include <Iex.h>
#include <ImfHeader.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfPartType.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>

#include <set>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio_output.hpp"
#include "runner/formats/image/output_spec.hpp"

namespace gridkiln {
namespace {

class EncodedPage final : public Imf::IStream {
 public:
  explicit EncodedPage(std::string_view bytes) : IStream("memory"), bytes_(bytes) {}

  using IStream::read;
  bool read(char* data, int count) override {
    take_bytes(count).copy(data, count);
    return !is_at_end();
  }
  std::uint64_t tellg() override { return offset_; }
  void seekg(std::uint64_t offset) override { offset_ = offset; }

  std::string_view take_bytes(std::size_t count) {
    return bytes_.substr(std::exchange(offset_, offset_ + count), count);
  }
  [[nodiscard]] bool is_at_end() const { return offset_ >= bytes_.size(); }

  template <class Number>
  Number take() {
    Number value{};
    read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

 private:
  std::string_view bytes_;
  std::size_t offset_ = 0;
};

template <class Number>
void put_number(Proxy& sink, Number value) {
  sink.write(&value, sizeof value);
}

/// A file is its version, every header, every chunk's offset, and the chunks, which wait on disk till then.
class ExrWriter final : public ImageWriter {
 public:
  explicit ExrWriter(const WriterSetup& setup) : setup_(setup), sink_(setup.file) {}

  std::vector<std::string> add_page(const OutputPage& page, const void* pixels) override {
    std::vector<std::string> losses;
    const OIIO::ImageSpec spec = output_spec(page, setup_, losses);
    const Pixel origin = page.placement.origin;
    if (!has_parts() && origin.x == 0 && origin.y == 0) {
      encode_page(setup_, &sink_, spec, pixels);
      return losses;
    }
    MemorySink encoded(encoded_);
    encode_page(setup_, &encoded, spec, pixels);
    try {
      add_part(EncodedPage(encoded_), {origin.x, origin.y});
    } catch (const Iex::BaseExc& error) {
      throw ImageError(std::string("cannot encode it as exr: ") + error.what());
    }
    return losses;
  }

  void finish() override {
    if (chunks_) assemble();
    sink_.finish();
  }

 private:
  [[nodiscard]] bool has_parts() const { return setup_.pages > 1; }

  void add_part(EncodedPage&& page, const Imath::V2i& origin) {
    page.take<std::int32_t>();  // the magic number
    int version = page.take<std::int32_t>();
    version_ |= version;
    Imf::Header header;
    header.readFrom(page, version);
    header.dataWindow().min += origin;
    header.dataWindow().max += origin;
    page.seekg(page.take<std::uint64_t>());
    const int chunk_count = hold_chunks(page, origin.y);
    if (has_parts()) describe_part(header, chunk_count);
    header.sanityCheck(false, has_parts());
    header.writeTo(headers_);
    ++part_;
  }

  /// A chunk is its part, if there are several, its first row, and its size and bytes.
  int hold_chunks(EncodedPage& page, int top) {
    if (!chunks_) chunks_.emplace(setup_);
    FileSink& held = chunks_->sink;
    int count = 0;
    for (; !page.is_at_end(); ++count) {
      offsets_.push_back(held.size());
      if (has_parts()) put_number(held, part_);
      put_number(held, page.take<std::int32_t>() + top);
      const auto size = page.take<std::int32_t>();
      put_number(held, size);
      held.write(page.take_bytes(size).data(), size);
    }
    held.throw_any_failure();
    return count;
  }

  void describe_part(Imf::Header& header, int chunk_count) {
    header.setType(Imf::SCANLINEIMAGE);
    header.setChunkCount(chunk_count);
    if (!header.hasName()) header.setName((part_ < 10 ? "subimage0" : "subimage") + std::to_string(part_));
    if (!names_.insert(header.name()).second)
      throw ImageError("two of its pages are named \"" + header.name() +
                       "\", which exr cannot hold; save it as tiff");
    if (part_ == 0) {
      first_ = header;
      return;
    }
    if (header.displayWindow() != first_.displayWindow())
      throw ImageError("its pages differ in size, which exr cannot hold; save it as tiff");
    // OpenEXR knows which other attributes the parts must share.
    const std::array pair{first_, header};
    Imf::StdOSStream unused;
    const Imf::MultiPartOutputFile check(unused, pair.data(), 2);
  }

  void assemble() {
    put_number(sink_, Imf::MAGIC);
    put_number(sink_, has_parts() ? version_ | Imf::MULTI_PART_FILE_FLAG : version_);
    const std::string headers = headers_.str();
    sink_.write(headers.data(), headers.size());
    if (has_parts()) put_number(sink_, '\0');
    const std::uint64_t first_chunk = sink_.size() + offsets_.size() * sizeof(std::uint64_t);
    for (const std::uint64_t offset : offsets_) put_number(sink_, first_chunk + offset);
    FileSink& held = chunks_->sink;
    std::string block(std::min<std::size_t>(held.size(), 1 << 20), '\0');
    held.seek(0);
    while (const std::size_t count = held.read(block.data(), block.size())) sink_.write(block.data(), count);
    held.finish();
    chunks_.reset();
  }

  struct HeldChunks {
    explicit HeldChunks(const WriterSetup& setup) : pending(setup.scratch_folder, setup.file.label()) {}
    PendingFile pending;
    FileSink sink{pending.file()};
  };

  WriterSetup setup_;
  FileSink sink_;
  std::string encoded_;
  std::optional<HeldChunks> chunks_;
  std::vector<std::uint64_t> offsets_;
  Imf::StdOSStream headers_;
  Imf::Header first_;
  std::set<std::string> names_;
  std::int32_t version_ = 0;  // with its flags
  std::int32_t part_ = 0;
};

}  // namespace

std::unique_ptr<ImageWriter> create_exr(const WriterSetup& setup) {
  return std::make_unique<ExrWriter>(setup);
}

}  // namespace gridkiln
