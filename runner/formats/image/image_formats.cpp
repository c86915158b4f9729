#include "runner/formats/image/image_formats.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

using namespace std::string_view_literals;

/// Whether every value of `narrow` comes back from `wide`.
bool holds_values(SampleType wide, SampleType narrow) {
  if (wide == narrow || narrow == SampleType::uint8) return true;
  return wide == SampleType::float32 && sample_bytes(narrow) <= 2;
}

}  // namespace

const std::vector<ImageFormat>& image_formats() {
  using enum SampleType;
  using enum Feature;
  static const std::vector<ImageFormat> kFormats{
      {.name = "png",
       .plugin = "png",
       .extensions = {".png"},
       .types = {uint8, uint16},
       .compressions = {"fast", "zip", "none"},
       .holds_alpha = true,
       .holds_gray_with_alpha = true,
       .is_written_by_rows = true,
       .features = {palette, palette_alpha, exif, xmp, profile, colour_tags, comment, texts, resolution,
                    timing}},
      {.name = "jpeg",
       .plugin = "jpeg",
       .extensions = {".jpg", ".jpeg", ".jpe", ".jfif"},
       .types = {uint8},
       .longest_side = 65500,
       .is_written_by_rows = true,
       .features = {exif, xmp, iptc, profile, comment, resolution}},
      {.name = "tiff",
       .plugin = "tiff",
       .extensions = {".tif", ".tiff"},
       .types = {uint8, int8, uint16, int16, half, uint32, int32, float32, float64},
       .compressions = {"zip", "lzw", "packbits", "none"},
       .longest_side = 1 << 20,
       .holds_alpha = true,
       .holds_gray_with_alpha = true,
       .holds_any_channels = true,
       .holds_pages = true,
       .is_written_by_rows = true,
       .alpha_form = AlphaForm::either,
       .features = {palette, any_palette, exif, xmp, iptc, profile, resolution, geo, layout, tiles}},
      {.name = "exr",
       .plugin = "openexr",
       .extensions = {".exr"},
       .types = {half, uint32, float32},
       .compressions = {"zip", "zips", "piz", "rle", "none"},
       .longest_side = 1 << 20,
       .holds_alpha = true,
       .holds_gray_with_alpha = true,
       .holds_any_channels = true,
       .holds_pages = true,
       .is_written_by_rows = true,
       .alpha_form = AlphaForm::premultiplied,
       .features = {exif, primaries, resolution, windows}},
      {.name = "webp",
       .plugin = "webp",
       .extensions = {".webp"},
       .types = {uint8},
       .compressions = {"lossless", "lossy"},
       .longest_side = 16383,
       .holds_gray = false,
       .holds_alpha = true,
       .holds_pages = true,
       .features = {exif, xmp, profile, resolution, timing}},
      {.name = "bmp",
       .plugin = "bmp",
       .extensions = {".bmp"},
       .types = {uint8},
       .ends_at_4_gib = true,
       .holds_alpha = true,
       .features = {palette, profile, resolution}},
      {.name = "gif",
       .plugin = "gif",
       .extensions = {".gif"},
       .types = {uint8},
       .most_pixels = INT_MAX / 127,  // to split its palette, the encoder multiplies their count by that
       .holds_gray = false,
       .holds_alpha = true,
       .holds_pages = true,
       .features = {palette, clear_index, comment, timing}},
      {.name = "pnm",
       .plugin = "pnm",
       .extensions = {".pnm", ".ppm", ".pgm", ".pbm"},
       .types = {uint8, uint16},
       .is_written_by_rows = true}};
  return kFormats;
}

const ImageFormat* format_named(const std::string& name) {
  const auto found = std::ranges::find(image_formats(), name, &ImageFormat::name);
  return found != image_formats().end() ? &*found : format_by_extension("a." + name);
}

const ImageFormat* format_by_extension(const std::string& path) {
  const std::string extension = lower_case(extension_of(path));
  for (const ImageFormat& format : image_formats()) {
    if (std::ranges::count(format.extensions, extension) != 0) return &format;
  }
  return nullptr;
}

const ImageFormat* format_by_signature(std::string_view first_bytes) {
  constexpr std::array<std::pair<std::string_view, const char*>, 9> kSignatures{{{"\x89PNG", "png"},
                                                                                 {"\xFF\xD8\xFF", "jpeg"},
                                                                                 {"II*\0"sv, "tiff"},
                                                                                 {"MM\0*"sv, "tiff"},
                                                                                 {"II+\0"sv, "tiff"},
                                                                                 {"MM\0+"sv, "tiff"},
                                                                                 {"v/1\x01", "exr"},
                                                                                 {"BM", "bmp"},
                                                                                 {"GIF8", "gif"}}};
  for (const auto& [signature, name] : kSignatures) {
    if (first_bytes.starts_with(signature)) return format_named(name);
  }
  if (first_bytes.size() >= 12 && first_bytes.substr(8, 4) == "WEBP") return format_named("webp");
  const bool is_pnm = first_bytes.starts_with('P') && first_bytes.find_first_of("1234567Ff") == 1;
  return is_pnm ? format_named("pnm") : nullptr;
}

std::string type_name(SampleType type) {
  constexpr std::array kNames{"uint8", "uint16", "half",   "float", "int8",
                              "int16", "int32",  "uint32", "double"};
  return kNames[static_cast<std::size_t>(type)];
}

PixelFormat fit_to_format(PixelFormat wanted, const ImageFormat& format, std::vector<std::string>& losses) {
  PixelFormat fitted = wanted;
  if (std::ranges::count(format.types, wanted.type) == 0) {
    const auto enough =
        std::ranges::find_if(format.types, [&](SampleType type) { return holds_values(type, wanted.type); });
    fitted.type = enough != format.types.end() ? *enough : format.types.back();
    if (enough == format.types.end()) {
      losses.push_back(format.name + " cannot hold a depth of " + type_name(wanted.type) + "; saved as " +
                       type_name(fitted.type));
    }
  }
  if (!format.holds_any_channels) {
    fitted.has_alpha = wanted.has_alpha && format.holds_alpha;
    const bool may_be_gray = fitted.has_alpha ? format.holds_gray_with_alpha : format.holds_gray;
    fitted.colours = wanted.colours < 3 && may_be_gray ? 1 : 3;
    fitted.channels = fitted.colours + (fitted.has_alpha ? 1 : 0);
    if (wanted.has_alpha && !fitted.has_alpha)
      losses.push_back(format.name + " cannot hold alpha; it is dropped");
    const int lost = wanted.channels - (wanted.has_alpha ? 1 : 0) - (wanted.colours < 3 ? 1 : 3);
    if (lost > 0)
      losses.push_back(format.name + " cannot hold extra channels; " + std::to_string(lost) + " dropped");
  }
  fitted.is_premultiplied = fitted.has_alpha && (format.alpha_form == AlphaForm::either
                                                     ? wanted.is_premultiplied
                                                     : format.alpha_form == AlphaForm::premultiplied);
  return fitted;
}

}  // namespace gridkiln
