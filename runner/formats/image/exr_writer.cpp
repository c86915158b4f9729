// OpenImageIO encodes each page, and OpenEXR's core library makes parts of them. The first refuses a data
// window that starts below 0, as with overscan, and OpenEXR's C++ writer keeps nearly 2 MB for each part
// until the end.
#include <OpenImageIO/tiffutils.h>
#include <openexr.h>
#include <algorithm>
#include <cstring>
#include <set>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio_writer.hpp"

namespace gridkiln {
namespace {

/// Extra channels keep their names and, in OpenEXR, their own types.
void name_channels(const OutputPage& page, const SaveOptions& options, OIIO::ImageSpec& spec) {
  const PixelFormat& format = page.format;
  const int first_extra = format.colours + (format.has_alpha ? 1 : 0);
  spec.alpha_channel = format.has_alpha ? format.colours : -1;
  for (int channel = 0; channel < format.channels; ++channel) {
    std::string name = "channel" + std::to_string(channel);
    if (channel < std::min(format.colours, 3)) name = format.colours == 1 ? 'Y' : "RGB"[channel];
    spec.channelnames[channel] = channel == spec.alpha_channel ? "A" : name;
  }
  if (page.source == nullptr || !page.source->metadata.exr) return;

  const PixelFormat& stored = page.source->format;
  const OIIO::ImageSpec& source = page.source->metadata.exr->spec;
  const int stored_extras = stored.channels - stored.colours - (stored.has_alpha ? 1 : 0);
  if (format.channels - first_extra != stored_extras) return;
  for (int channel = 0; channel < format.channels; ++channel) {
    int origin = std::min(channel, stored.colours - 1);
    if (channel >= first_extra) origin = stored.channels - (format.channels - channel);
    if (channel == spec.alpha_channel && stored.has_alpha) origin = stored.colours;
    const bool is_the_same =
        channel < format.colours ? format.colours == stored.colours : origin >= stored.colours;
    if (is_the_same) spec.channelnames[channel] = source.channelnames[origin];
    if (!options.depth && !source.channelformats.empty())
      spec.channelformats.push_back(source.channelformats[origin]);
  }
}

OIIO::ImageSpec exr_spec(const OutputPage& page, const SaveOptions& options) {
  constexpr std::array kOfTheStorage{"compression",          "oiio:subimages",     "oiio:BitsPerSample",
                                     "openexr:lineOrder",    "openexr:chunkCount", "openexr:levelmode",
                                     "openexr:roundingmode", "textureformat",      "wrapmodes",
                                     "Orientation"};
  const Metadata& metadata = page.metadata;
  OIIO::ImageSpec spec(page.format.size.width, page.format.size.height, page.format.channels,
                       oiio_type(page.format.type));
  const std::string exif = metadata.exr ? "" : metadata.exif_block(false);
  if (!exif.empty()) OIIO::decode_exif(OIIO::string_view(exif), spec);
  if (metadata.exr) spec.extra_attribs = metadata.exr->spec.extra_attribs;
  for (const char* name : kOfTheStorage) spec.extra_attribs.remove(name);
  spec.erase_attribute(
      "(X|Y)Resolution|ResolutionUnit|PixelAspectRatio|xDensity|chromaticities|Exif:(YCbCrPositioning|"
      "ComponentsConfiguration)");
  const std::map<std::string, double> now{
      {"Exif:PixelXDimension", spec.width},
      {"Exif:PixelYDimension", spec.height},
      {"Exif:ColorSpace", metadata.exif.photo.number(Exif::kColourSpace, 65535)}};
  for (const auto& [name, value] : now) {
    if (spec.find_attribute(name) != nullptr) spec.attribute(name, static_cast<int>(value));
  }
  if (const auto& primaries = metadata.colour.primaries; primaries && metadata.colour.profile.empty()) {
    std::array<float, 8> white_last{};
    std::ranges::rotate_copy(*primaries, primaries->begin() + 2, white_last.begin());
    spec.attribute("chromaticities", {OIIO::TypeDesc::FLOAT, 8}, white_last.data());
  }
  if (metadata.resolution && metadata.resolution->unit != Resolution::none) {
    spec.attribute("XResolution", static_cast<float>(metadata.resolution->x));
    spec.attribute("YResolution", static_cast<float>(metadata.resolution->y));
    spec.attribute("ResolutionUnit", metadata.resolution->unit == Resolution::inch ? "in" : "cm");
  }
  if (metadata.resolution)
    spec.attribute("PixelAspectRatio", static_cast<float>(metadata.resolution->y / metadata.resolution->x));
  if (spec.find_attribute("DateTime") == nullptr) spec.attribute("DateTime", "");  // or it puts in the time
  const Rect& display = page.placement.display;
  if (page.source != nullptr)
    spec.set_roi_full({display.x, display.x + display.width, display.y, display.y + display.height});
  name_channels(page, options, spec);
  return spec;
}

/// Each channel in its own type. An id is stored exactly wherever the chain has left its rounded value alone.
std::vector<char> with_exact_ids(const OutputPage& page, const OIIO::ImageSpec& spec, const float* samples) {
  const auto stride = static_cast<OIIO::stride_t>(spec.pixel_bytes(true));
  const std::ptrdiff_t id_count = std::ssize(page.source->id_channels);
  std::vector<char> native(spec.image_bytes(true));
  const std::uint32_t* ids = page.ids;
  char* first = native.data();
  for (int channel = 0; channel < spec.nchannels; first += spec.channelformat(channel++).size()) {
    OIIO::convert_image(1, spec.width, spec.height, 1, samples + channel, OIIO::TypeFloat,
                        spec.nchannels * OIIO::stride_t{sizeof(float)}, OIIO::AutoStride, OIIO::AutoStride,
                        first, spec.channelformat(channel), stride, OIIO::AutoStride, OIIO::AutoStride);
    if (spec.channelformat(channel) != OIIO::TypeDesc::UINT32 || ids == page.ids + id_count) continue;
    for (std::int64_t pixel = 0; pixel < page.format.size.pixels(); ++pixel) {
      const std::uint32_t& id = ids[pixel * id_count];
      if (OIIO::convert_type<std::uint32_t, float>(id) == samples[pixel * spec.nchannels + channel])
        std::memcpy(first + pixel * stride, &id, sizeof id);
    }
    ++ids;
  }
  return native;
}

/// OpenEXR's hold on the bytes of a proxy from `start` on.
class ExrContext {
 public:
  ExrContext(Proxy& proxy, std::uint64_t start, bool writes) : proxy_(proxy), start_(start) {
    exr_context_initializer_t how = EXR_DEFAULT_CONTEXT_INITIALIZER;
    how.user_data = this;
    how.error_handler_fn = [](exr_const_context_t, exr_result_t, const char* message) {
      last_error = message;
    };
    how.read_fn = [](exr_const_context_t, void* self, void* data, std::uint64_t size, std::uint64_t offset,
                     exr_stream_error_func_ptr_t) {
      const auto& own = *static_cast<ExrContext*>(self);
      return static_cast<std::int64_t>(own.proxy_.pread(data, size, own.start_ + offset));
    };
    how.write_fn = [](exr_const_context_t, void* self, const void* data, std::uint64_t size,
                      std::uint64_t offset, exr_stream_error_func_ptr_t) {
      return static_cast<std::int64_t>(static_cast<ExrContext*>(self)->proxy_.pwrite(data, size, offset));
    };
    check(writes ? exr_start_write(&context_, "exr", EXR_WRITE_FILE_DIRECTLY, &how)
                 : exr_start_read(&context_, "exr", &how));
  }
  ExrContext(const ExrContext&) = delete;
  ExrContext& operator=(const ExrContext&) = delete;
  ~ExrContext() { exr_finish(&context_); }
  operator exr_context_t() const { return context_; }

  void check(exr_result_t result) const {
    proxy_.throw_any_failure();
    if (result != EXR_ERR_SUCCESS) throw ImageError("cannot encode it as exr: " + last_error);
  }

 private:
  static inline thread_local std::string last_error;
  Proxy& proxy_;
  std::uint64_t start_;
  exr_context_t context_ = nullptr;
};

/// A file that follows what another holds so far.
class SinkAtEnd final : public Proxy {
 public:
  explicit SinkAtEnd(Proxy& whole) : Proxy("exr", Write), whole_(whole), start_(whole.size()) {}

 private:
  std::size_t load(std::size_t offset, char* data, std::size_t count) override {
    return whole_.pread(data, count, static_cast<std::int64_t>(start_ + offset));
  }
  void store(std::size_t offset, std::string_view bytes) override {
    whole_.pwrite(bytes.data(), bytes.size(), static_cast<std::int64_t>(start_ + offset));
    whole_.throw_any_failure();
  }

  Proxy& whole_;
  std::size_t start_;
};

/// A file has every header before any pixels, so the pages wait on disk till the end.
class ExrWriter final : public ImageWriter {
 public:
  explicit ExrWriter(const WriterSetup& setup) : ImageWriter(setup), sink_(setup.file) {}

  void finish() override {
    if (held_) {
      const ExrContext file(sink_, 0, true);
      file.check(exr_set_longname_support(file, 1));
      for (std::size_t part = 0; part < parts_.size(); ++part) add_header(file, static_cast<int>(part));
      file.check(exr_write_header(file));
      for (std::size_t part = 0; part < parts_.size(); ++part) copy_chunks(file, static_cast<int>(part));
    }
    held_.reset();
    sink_.finish();
  }

 private:
  void write_page(const OutputPage& page, const RowSource& rows, Losses& losses) override {
    OIIO::ImageSpec spec = exr_spec(page, setup_.options);
    spec.attribute("compression", compression_for(page, losses));
    const std::vector<char> native =
        page.ids != nullptr && !spec.channelformats.empty()
            ? with_exact_ids(page, spec, reinterpret_cast<const float*>(rows(0, spec.height)))
            : std::vector<char>();
    const auto encode = [&](Proxy& sink) {
      if (native.empty()) return encode_page(setup_, sink, spec, spec.format, rows);
      encode_page(setup_, sink, spec, OIIO::TypeUnknown, [&](int top, int /*count*/) {
        return reinterpret_cast<const std::uint8_t*>(&native[top * spec.scanline_bytes(true)]);
      });
    };
    const Pixel origin = page.placement.origin;
    if (setup_.pages == 1 && origin.x == 0 && origin.y == 0) return encode(sink_);
    const std::string name = spec.get_string_attribute(
        "oiio:subimagename",
        spec.get_string_attribute(
            "name", (parts_.size() < 10 ? "subimage0" : "subimage") + std::to_string(parts_.size())));
    if (!names_.insert(name).second)
      throw ImageError("two of its pages are named \"" + name + "\", which exr cannot hold; save it as tiff");
    const std::array display{spec.full_x, spec.full_y, spec.full_width, spec.full_height};
    if (!held_) held_.emplace(setup_);
    if (std::exchange(display_, display) != display && !parts_.empty())
      throw ImageError("its pages differ in size, which exr cannot hold; save it as tiff");
    parts_.push_back({held_->sink.size(),
                      setup_.pages > 1 ? name : "",
                      {{origin.x, origin.y}, {origin.x + spec.width - 1, origin.y + spec.height - 1}}});
    SinkAtEnd at_end(held_->sink);
    encode(at_end);
    held_->sink.throw_any_failure();
  }

  void add_header(const ExrContext& file, int number) {
    const Part& part = parts_[number];
    const ExrContext page(held_->sink, part.start, false);

    file.check(
        exr_add_part(file, part.name.empty() ? nullptr : part.name.c_str(), EXR_STORAGE_SCANLINE, &number));
    file.check(exr_set_data_window(file, number, &part.window));
    exr_compression_t compression{};
    page.check(exr_get_compression(page, 0, &compression));
    file.check(exr_set_compression(file, number, compression));
    file.check(exr_copy_unset_attributes(file, number, page, 0));
  }

  void copy_chunks(const ExrContext& file, int number) {
    const exr_attr_box2i_t& window = parts_[number].window;
    const ExrContext page(held_->sink, parts_[number].start, false);
    exr_chunk_info_t chunk{};
    for (int row = 0; row <= window.max.y - window.min.y; row += chunk.height) {
      page.check(exr_read_scanline_chunk_info(page, 0, row, &chunk));
      encoded_.resize(chunk.packed_size);
      page.check(exr_read_chunk(page, 0, &chunk, encoded_.data()));
      file.check(
          exr_write_scanline_chunk(file, number, window.min.y + row, encoded_.data(), encoded_.size()));
    }
  }

  struct HeldPages {
    explicit HeldPages(const WriterSetup& setup) : pending(setup.scratch_folder, setup.file.label()) {}
    PendingFile pending;
    FileSink sink{pending.file()};
  };
  struct Part {
    std::uint64_t start;
    std::string name;
    exr_attr_box2i_t window;
  };

  FileSink sink_;
  std::string encoded_;
  std::optional<HeldPages> held_;
  std::vector<Part> parts_;
  std::array<int, 4> display_{};  // which they must share

  std::set<std::string> names_;
};

}  // namespace

std::unique_ptr<ImageWriter> create_exr(const WriterSetup& setup) {
  return std::make_unique<ExrWriter>(setup);
}

}  // namespace gridkiln
