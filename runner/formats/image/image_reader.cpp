#include "runner/formats/image/image_reader.hpp"

#include <algorithm>

#include "runner/base/files/files.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/oiio_input.hpp"

namespace gridkiln {
namespace {

constexpr int kLongestSide = 1 << 28;

SampleType sample_type(OIIO::TypeDesc type) {
  const auto* const found = std::ranges::find(kOiioTypes, type.basetype);
  return found != kOiioTypes.end() ? static_cast<SampleType>(found - kOiioTypes.begin())
                                   : SampleType::float64;
}

PixelFormat pixel_format(const OIIO::ImageSpec& spec, const std::string& plugin) {
  PixelFormat format{.size = {spec.width, spec.height},
                     .channels = spec.nchannels,
                     .colours = spec.nchannels,
                     .type = spec.channelformats.empty() ? sample_type(spec.format) : SampleType::float32};
  int alpha = spec.alpha_channel;
  if (plugin == "gif") alpha = 3;  // it reports 4 of 4
  if (alpha > 0 && alpha < spec.nchannels) {
    format.colours = alpha;
    format.has_alpha = true;
    format.is_premultiplied =
        plugin == "openexr" || (plugin == "tiff" && spec.get_int_attribute("tiff:UnassociatedAlpha") == 0);
  } else if (plugin == "openexr" && spec.channel_name(0) == "Y") {
    format.colours = 1;
  } else if (plugin == "openexr" && spec.channel_name(0) == "R" && spec.channel_name(2) == "B") {
    format.colours = 3;
  }
  return format;
}

class OiioReader final : public ImageReader {
 public:
  OiioReader(File file, const ImageFormat* format) : format_(format), input_(std::move(file), format) {}

  [[nodiscard]] int page_count() const override { return input_.page_count(); }

  Page next_page() override {
    const OIIO::ImageSpec spec = input_.next_page();
    if (spec.deep) throw ImageError("it is a deep image, with many samples a pixel; flatten it first");
    if (spec.depth > 1) throw ImageError("it is a volume; save its slices as pages");
    if (std::min({spec.width, spec.height, spec.nchannels}) < 1 ||
        std::max(spec.width, spec.height) > kLongestSide ||
        spec.image_bytes() > OIIO::imagesize_t{1} << 50U) {
      throw ImageError("its header claims an absurd size, " + size_text({spec.width, spec.height}));
    }
    const std::string plugin = input_.plugin();
    Page page = page_from_spec(spec, pixel_format(spec, plugin));
    page.file_format = format_;
    page.was_converted = spec.get_string_attribute("tiff:ColorSpace") == "CMYK" ||
                         spec.get_string_attribute("jpeg:ColorSpace") == "CMYK" ||
                         spec.get_string_attribute("jpeg:ColorSpace") == "YCbCrK";
    const bool mixes_in_whole_numbers = std::ranges::count(spec.channelformats, OIIO::TypeDesc::UINT32) != 0;
    page.survives_reencoding = plugin != "jpeg" && plugin != "gif" && !mixes_in_whole_numbers;
    if (mixes_in_whole_numbers)
      page.losses.emplace_back("uint32 channels beside others pass through float32");
    if (input_.has_smaller_levels())
      page.losses.emplace_back("only the full-size level of a MIP map is filtered and saved");
    const int bits = spec.get_int_attribute("oiio:BitsPerSample");
    if (plugin == "tiff" && bits < 8 * sample_bytes(page.format.type) &&
        spec.get_string_attribute("tiff:ColorSpace").empty())
      page.bits = bits;
    type_ = page.format.type;
    is_bilevel_ =
        input_.tiff() != nullptr && spec.nchannels == 1 && bits == 8 && input_.tiff()->lacks_depth();
    if (is_bilevel_) page.bits = 1;
    return page;
  }

  void read_pixels(void* pixels) override {
    if (is_bilevel_) return input_.tiff()->read_bilevel(static_cast<std::uint8_t*>(pixels));
    input_.read_pixels(oiio_type(type_), pixels);
  }

 private:
  const ImageFormat* format_;
  OiioInput input_;
  bool is_bilevel_ = false;
  SampleType type_ = SampleType::uint8;
};

}  // namespace

std::unique_ptr<ImageReader> ImageReader::open(const std::string& path) {
  require_ordinary_file(path);
  return open(File(path, File::Mode::read));
}

std::unique_ptr<ImageReader> ImageReader::open(File file) {
  prepare_oiio();
  const std::string path = file.path();
  std::string first_bytes(16, '\0');
  first_bytes.resize(file.read_at(0, first_bytes.data(), first_bytes.size()));
  if (first_bytes.empty()) throw ImageError("the file is empty");
  const ImageFormat* format = format_by_signature(first_bytes);
  if (format == nullptr && format_by_extension(path) != nullptr) {
    throw ImageError("not an image: it does not start as a " + format_by_extension(path)->name +
                     " file does, or any other");
  }
  if (format != nullptr && format->name == "webp") return open_webp(file);
  return std::make_unique<OiioReader>(std::move(file), format);
}

Raster read_still_image(const std::string& path) {
  const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
  if (reader->page_count() > 1)
    throw ImageError("it has " + std::to_string(reader->page_count()) + " pages, and one is needed");
  const Page page = reader->next_page();
  require_host_memory(page.format.bytes() * (page.orientation == 1 ? 1 : 2));
  Raster stored(page.format);
  stored.bits = page.bits;
  reader->read_pixels(stored.bytes.data());
  if (page.orientation == 1) return stored;
  Raster upright = stored;
  upright.format.size = upright_size(page.format.size, page.orientation);
  turn_upright(stored.bytes.data(), page.format, page.orientation, upright.bytes.data());
  return upright;
}

}  // namespace gridkiln
