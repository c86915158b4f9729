// HEIC and AVIF, which are only read. OpenImageIO would drop their profiles and their bits beyond 8.
#include <libheif/heif.h>
#include <algorithm>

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
    // libheif turns the picture as the container says, and Exif's orientation only repeats that.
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

class HeifReader final : public ImageReader {
 public:
  explicit HeifReader(const File& file) : bytes_(whole_file(file)) {
    [[maybe_unused]] static const heif_error kStarted = heif_init(nullptr);
    context_.reset(heif_context_alloc());
    const std::string brands = bytes_.substr(0, big_endian(bytes_.substr(0, 4)));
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
    bits_ = heif_image_handle_get_luma_bits_per_pixel(picture);
    format_ = {{heif_image_handle_get_width(picture), heif_image_handle_get_height(picture)},
               has_alpha ? 4 : 3,
               3,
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
    heif_image* decoded = nullptr;
    require_heif(
        heif_decode_image(picture_.get(), &decoded, heif_colorspace_RGB, bits_ > 8 ? wide : narrow, nullptr));
    const std::unique_ptr<heif_image, void (*)(const heif_image*)> owner(decoded, heif_image_release);
    if (format_.size != ImageSize{heif_image_get_width(decoded, heif_channel_interleaved),
                                  heif_image_get_height(decoded, heif_channel_interleaved)})
      cannot_decode("heif", "its picture has another size than its header says");
    int pitch = 0;
    const std::uint8_t* rows = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &pitch);
    for (std::int64_t y = 0; y < format_.size.height; ++y)
      std::copy_n(rows + y * pitch, format_.row_bytes(),
                  static_cast<std::uint8_t*>(pixels) + y * format_.row_bytes());
    for (std::uint16_t& sample :
         std::span(static_cast<std::uint16_t*>(pixels), bits_ > 8 ? format_.bytes() / 2 : 0))
      sample = stretched(sample, bits_, 16);
  }

 private:
  std::string bytes_;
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
