// Masks, flat fields and start images: one page, whole and on the host.
#include <algorithm>
#include <cstring>

#include "runner/base/system/resources.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {
namespace {

/// GIF and WebP have no other way to store gray, and painting programs often take this one.
bool is_gray_in_colour(const Raster& picture) {
  const PixelFormat& format = picture.format;
  const bool has_extras = format.channels > format.colours + (format.has_alpha ? 1 : 0);
  if (format.channels == 1 || has_extras || !is_whole(format.type)) return false;
  const std::size_t each = sample_bytes(format.type);
  for (std::size_t at = 0; at < picture.bytes.size(); at += format.channels * each) {
    const std::uint8_t* pixel = &picture.bytes[at];
    if (std::memcmp(pixel, pixel + each, (format.colours - 1) * each) != 0 ||
        (format.has_alpha && sample_value(pixel, format.type, format.colours) != 1))
      return false;
  }
  return true;
}

void keep_first_channel(Raster& picture) {
  const PixelFormat gray{.size = picture.format.size, .type = picture.format.type};
  const std::size_t each = sample_bytes(gray.type);
  for (std::size_t at = each; at < gray.bytes(); at += each)
    std::copy_n(&picture.bytes[at * picture.format.channels], each, &picture.bytes[at]);
  picture.format = gray;
  picture.bytes.resize(gray.bytes());
}

}  // namespace

Raster read_upright(ImageReader& reader, const Page& page) {
  require_host_memory(page.format.bytes() * (page.orientation == 1 ? 1 : 2));
  Raster picture(page.format);
  picture.bits = page.bits;
  if (const std::optional<double> no_data = page.metadata.no_data)
    picture.no_data = is_whole(page.format.type) ? *no_data : as_stored(*no_data, page.format.type);
  reader.read_pixels(picture.bytes.data());
  if (page.orientation != 1) {
    const std::vector<std::uint8_t> stored = picture.bytes;
    picture.format.size = upright_size(page.format.size, page.orientation);
    turn_upright(stored.data(), page.format, page.orientation, picture.bytes.data());
  }
  if (is_gray_in_colour(picture)) keep_first_channel(picture);
  return picture;
}

Raster read_still_image(const std::string& path) {
  const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
  if (reader->page_count() > 1)
    throw ImageError("it has " + std::to_string(reader->page_count()) + " pages, and one is needed");
  return read_upright(*reader, reader->next_page());
}

}  // namespace gridkiln
