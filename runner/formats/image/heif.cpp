// HEIC and AVIF, which are only read. OpenImageIO would drop their profiles and their bits beyond 8.
#include <libheif/heif.h>
#include <algorithm>
#include <cmath>
#if LIBHEIF_HAVE_VERSION(1, 17, 0)
#include <libheif/heif_properties.h>
#endif

#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

void require_heif(const heif_error& error) {
  if (error.code == heif_error_Memory_allocation_error)
    throw ImageError(std::string("it is too large for libheif: ") + error.message);
  if (error.code == heif_error_Unsupported_feature || error.code == heif_error_Unsupported_filetype)
    throw ImageError(std::string("this libheif cannot read it: ") + error.message);
  if (error.code != heif_error_Ok) cannot_decode("heif", error.message);
}

void read_heif_metadata(const heif_image_handle* picture, Page& page) {
  Metadata& metadata = page.metadata;
  std::vector<heif_item_id> blocks(heif_image_handle_get_number_of_metadata_blocks(picture, nullptr));
  heif_image_handle_get_list_of_metadata_block_IDs(picture, nullptr, blocks.data(),
                                                   static_cast<int>(blocks.size()));
  for (const heif_item_id block : blocks) {
    std::string bytes(heif_image_handle_get_metadata_size(picture, block), '\0');
    require_heif(heif_image_handle_get_metadata(picture, block, bytes.data()));
    // The picture is turned as the container says, and Exif's orientation only repeats that.
    if (heif_image_handle_get_metadata_type(picture, block) == std::string_view("Exif"))
      metadata.read_exif(bytes.substr(std::min(bytes.size(), 4 + big_endian(bytes.substr(0, 4)))),
                         page.losses);
    if (heif_image_handle_get_metadata_content_type(picture, block) ==
        std::string_view("application/rdf+xml"))
      metadata.xmp = bytes;
  }
  metadata.colour.profile.resize(heif_image_handle_get_raw_color_profile_size(picture));
  if (!metadata.colour.profile.empty())
    return require_heif(heif_image_handle_get_raw_color_profile(picture, metadata.colour.profile.data()));
  heif_color_profile_nclx* codes = nullptr;
  if (heif_image_handle_get_nclx_color_profile(picture, &codes).code != heif_error_Ok || codes == nullptr)
    return;
  const bool is_given = codes->color_primaries != heif_color_primaries_unspecified &&
                        codes->transfer_characteristics != heif_transfer_characteristic_unspecified;
  if (is_given)
    metadata.colour.cicp = {static_cast<char>(codes->color_primaries),
                            static_cast<char>(codes->transfer_characteristics), 0, 1};  // as full-range RGB
  heif_nclx_color_profile_free(codes);
}

/// The part of a decoded picture that is shown, and how it is turned.
struct HeifFrame {
  ImageSize size;
  filters::Affine to_decoded = {};  // of whole pixels
};

#if LIBHEIF_HAVE_VERSION(1, 17, 0)
/// libheif would crop and turn before it widens the chroma, which shifts that where a side is odd.
constexpr bool kFramesHeifItself = true;

HeifFrame heif_frame(const heif_context* file, heif_item_id item, ImageSize size) {
  std::vector<heif_property_id> steps(heif_item_get_transformation_properties(file, item, nullptr, 0));
  heif_item_get_transformation_properties(file, item, steps.data(), static_cast<int>(steps.size()));
  filters::Affine map;
  for (const heif_property_id step : steps) {
    const heif_item_property_type type = heif_item_get_property_type(file, item, step);
    if (type == heif_item_property_type_transform_rotation) {
      for (int left = heif_item_get_property_transform_rotation_ccw(file, item, step); left > 0; left -= 90) {
        map = map * filters::Affine{0, -1, 1, 0, size.width - 1.0, 0};
        std::swap(size.width, size.height);
      }
    } else if (type == heif_item_property_type_transform_mirror) {
      const bool is_across = heif_item_get_property_transform_mirror(file, item, step) ==
                             heif_transform_mirror_direction_horizontal;
      map = map * (is_across ? filters::Affine{.xx = -1, .x = size.width - 1.0}
                             : filters::Affine{.yy = -1, .y = size.height - 1.0});
    } else if (type == heif_item_property_type_transform_crop) {
      std::array<int, 4> borders{};
      auto& [left, top, right, bottom] = borders;
      heif_item_get_property_transform_crop_borders(file, item, step, size.width, size.height, &left, &top,
                                                    &right, &bottom);
      for (int& border : borders) border = std::clamp(border, 0, 1 << 28);
      map = map * filters::Affine{.x = 1.0 * left, .y = 1.0 * top};
      size = {std::max(0, size.width - left - right), std::max(0, size.height - top - bottom)};
    }
  }
  return {size, map};
}

bool is_gray_heif(const heif_image_handle* picture) {
  heif_colorspace space = heif_colorspace_undefined;
  heif_chroma chroma = heif_chroma_undefined;
  heif_image_handle_get_preferred_decoding_colorspace(picture, &space, &chroma);
  return chroma == heif_chroma_monochrome;
}
#else
// An older libheif tells neither.
constexpr bool kFramesHeifItself = false;
HeifFrame heif_frame(const heif_context* /*file*/, heif_item_id /*item*/, ImageSize size) { return {size}; }
bool is_gray_heif(const heif_image_handle* /*picture*/) { return false; }
#endif

/// As the container says, or else the coded picture.
bool has_full_range(const heif_image_handle* picture, const heif_image* decoded) {
  heif_color_profile_nclx* codes = nullptr;
  if (heif_image_handle_get_nclx_color_profile(picture, &codes).code != heif_error_Ok &&
      heif_image_get_nclx_color_profile(decoded, &codes).code != heif_error_Ok)
    return true;
  const bool is_full = codes == nullptr || codes->full_range_flag != 0;
  heif_nclx_color_profile_free(codes);
  return is_full;
}

class HeifReader final : public ImageReader {
 public:
  explicit HeifReader(const File& file) : bytes_(file.read_all()) {
    [[maybe_unused]] static const heif_error kStarted = heif_init(nullptr);
    context_.reset(heif_context_alloc());
    const std::string_view brands = bytes_.substr(0, big_endian(bytes_.substr(0, 4)));
    if (brands.find("avis") != std::string::npos || brands.find("msf1") != std::string::npos)
      throw ImageError(
          "it is an animated HEIF or AVIF, whose frames cannot be read; save it as png, webp or gif");
    require_heif(
        heif_context_read_from_memory_without_copy(context_.get(), bytes_.data(), bytes_.size(), nullptr));
    pictures_.resize(heif_context_get_number_of_top_level_images(context_.get()));
    heif_context_get_list_of_top_level_image_IDs(context_.get(), pictures_.data(), page_count());
    heif_item_id primary = 0;
    require_heif(heif_context_get_primary_image_ID(context_.get(), &primary));
    std::ranges::stable_partition(pictures_, [&](heif_item_id id) { return id == primary; });
  }

  [[nodiscard]] int page_count() const override { return static_cast<int>(pictures_.size()); }

  Page next_page() override {
    heif_image_handle* picture = nullptr;
    require_heif(heif_context_get_image_handle(context_.get(), pictures_.at(++page_), &picture));
    picture_.reset(picture);
    const bool has_alpha = heif_image_handle_has_alpha_channel(picture) != 0;
    const int colours = is_gray_heif(picture) ? 1 : 3;
    bits_ = heif_image_handle_get_luma_bits_per_pixel(picture);
    format_ = {{heif_image_handle_get_width(picture), heif_image_handle_get_height(picture)},
               colours + (has_alpha ? 1 : 0),
               colours,
               has_alpha,
               has_alpha && heif_image_handle_is_premultiplied_alpha(picture) != 0,
               bits_ > 8 ? SampleType::uint16 : SampleType::uint8};
    Page page{.format = format_, .bits = bits_ > 8 && bits_ < 16 ? bits_ : 0};
    read_heif_metadata(picture, page);
    return page;
  }

  void read_pixels(void* pixels) override {
    const heif_chroma narrow = format_.has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    const heif_chroma wide =
        format_.has_alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
    const bool is_gray = format_.colours == 1;
    const std::unique_ptr<heif_decoding_options, void (*)(heif_decoding_options*)> options(
        heif_decoding_options_alloc(), heif_decoding_options_free);
    options->ignore_transformations = kFramesHeifItself ? 1 : 0;
    heif_image* decoded = nullptr;
    require_heif(heif_decode_image(picture_.get(), &decoded,
                                   is_gray ? heif_colorspace_monochrome : heif_colorspace_RGB,
                                   is_gray     ? heif_chroma_monochrome
                                   : bits_ > 8 ? wide
                                               : narrow,
                                   options.get()));
    const std::unique_ptr<heif_image, void (*)(const heif_image*)> owner(decoded, heif_image_release);
    const auto copy_planes = [&](auto* samples) {
      if (!is_gray) return copy_plane(decoded, heif_channel_interleaved, true, samples);
      // libheif expands a limited range only where there is colour.
      copy_plane(decoded, heif_channel_Y, has_full_range(picture_.get(), decoded), samples);
      if (format_.has_alpha) copy_plane(decoded, heif_channel_Alpha, true, samples + 1);
    };
    bits_ > 8 ? copy_planes(static_cast<std::uint16_t*>(pixels))
              : copy_planes(static_cast<std::uint8_t*>(pixels));
  }

 private:
  /// What each decoded sample is read as.
  template <class Sample>
  [[nodiscard]] std::vector<Sample> levels(bool is_full_range) const {
    const double greatest = (1 << bits_) - 1;
    const double step = (greatest + 1) / 256;
    std::vector<Sample> table(std::size_t{1} << 8 * sizeof(Sample));
    for (std::size_t at = 0; at < table.size(); ++at) {
      const auto stored = static_cast<double>(at);
      const double level = is_full_range ? stored : (stored - 16 * step) / (219 * step) * greatest;
      table[at] = stretched(std::lround(std::clamp(level, 0.0, greatest)), bits_, 8 * sizeof(Sample));
    }
    return table;
  }

  template <class Sample>
  void copy_plane(const heif_image* decoded, heif_channel channel, bool is_full_range, Sample* out) const {
    const auto [size, map] =
        heif_frame(context_.get(), pictures_[page_],
                   {heif_image_get_width(decoded, channel), heif_image_get_height(decoded, channel)});
    if (size != format_.size || bits_ < 1 || bits_ > 16 ||
        heif_image_get_bits_per_pixel_range(decoded, channel) != bits_)
      cannot_decode("heif", "its picture has another size or depth than its header says");
    int pitch = 0;
    const auto* const plane =
        reinterpret_cast<const Sample*>(heif_image_get_plane_readonly(decoded, channel, &pitch));
    const int count = channel == heif_channel_interleaved ? format_.channels : 1;
    const auto offset = [&](double x, double y) {
      return std::llround(y) * (pitch / int{sizeof(Sample)}) + std::llround(x) * count;
    };
    const std::int64_t across = offset(map.xx, map.yx);
    const std::vector<Sample> table = levels<Sample>(is_full_range);
    for (int y = 0; y < size.height; ++y) {
      const std::int64_t first = offset(map.x, map.y) + y * offset(map.xy, map.yy);
      for (int x = 0; x < size.width; ++x, out += format_.channels) {
        for (int at = 0; at < count; ++at) out[at] = table[plane[first + x * across + at]];
      }
    }
  }

  SharedBytes bytes_;
  std::unique_ptr<heif_context, void (*)(heif_context*)> context_{nullptr, heif_context_free};
  std::unique_ptr<heif_image_handle, void (*)(const heif_image_handle*)> picture_{nullptr,
                                                                                  heif_image_handle_release};
  std::vector<heif_item_id> pictures_;
  int page_ = -1;
  int bits_ = 8;
  PixelFormat format_;
};

}  // namespace

std::unique_ptr<ImageReader> open_heif(const File& file) {
  std::string start(64, '\0');
  file.read_at(0, start.data(), start.size());
  // Films and Canon's raw files have the same container.
  const auto has_brand = [&](const char* brand) { return start.find(brand) != std::string::npos; };
  if (has_brand("crx ")) throw ImageError("it is a camera's raw file; develop it to tiff first");
  return std::ranges::any_of(std::array{"mif1", "msf1", "heic", "heix", "avif", "avis"}, has_brand)
             ? std::make_unique<HeifReader>(file)
             : nullptr;
}

}  // namespace gridkiln
