// Masks, flat fields and start images: one page, whole and on the host.
#include <algorithm>
#include <cstring>

#include "runner/base/system/resources.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {
namespace {

std::unique_ptr<ImageReader> open_still(const std::string& path) {
  std::unique_ptr<ImageReader> reader = ImageReader::open(path);
  if (reader->page_count() > 1)
    throw ImageError("it has " + std::to_string(reader->page_count()) + " pages, and one is needed");
  return reader;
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

/// GIF and WebP have no other way to store gray, and painting programs often take this one.
bool is_gray_in_colour(const PixelFormat& format, const std::uint8_t* pixels, std::int64_t count) {
  const bool has_extras = format.channels > format.colours + (format.has_alpha ? 1 : 0);
  if (format.channels == 1 || has_extras || !is_whole(format.type)) return false;
  const std::size_t each = sample_bytes(format.type);
  for (; count > 0; --count, pixels += format.channels * each) {
    if (std::memcmp(pixels, pixels + each, (format.colours - 1) * each) != 0 ||
        (format.has_alpha && sample_value(pixels, format.type, format.colours) != 1))
      return false;
  }
  return true;
}

std::optional<double> stored_no_data(const Page& page) {
  const std::optional<double> no_data = page.metadata.no_data;
  return !no_data || is_whole(page.format.type) ? no_data : as_stored(*no_data, page.format.type);
}

void skip_pages(ImageReader& reader, int count) {
  for (; count > 0; --count) {
    const Page page = reader.next_page();
    if (!reader.blocks()) read_upright(reader, page);
  }
}

Raster read_upright(ImageReader& reader, const Page& page) {
  require_host_memory(page.format.bytes() * (page.orientation == 1 ? 1 : 2));
  Raster picture(page.format);
  picture.bits = page.bits;
  picture.no_data = stored_no_data(page);
  reader.read_pixels(picture.bytes.data());
  if (page.orientation != 1) {
    const std::vector<std::uint8_t> stored = picture.bytes;
    picture.format.size = upright_size(page.format.size, page.orientation);
    turn_upright(stored.data(), page.format, page.orientation, picture.bytes.data());
  }
  if (is_gray_in_colour(picture.format, picture.bytes.data(), picture.format.size.pixels()))
    keep_first_channel(picture);
  return picture;
}

Raster read_still_image(const std::string& path) {
  const std::unique_ptr<ImageReader> reader = open_still(path);
  return read_upright(*reader, reader->next_page());
}

void check_still_image(const std::string& path) {
  constexpr std::size_t kLarge = 32 << 20;
  const std::unique_ptr<ImageReader> reader = open_still(path);
  const Page page = reader->next_page();
  if (page.format.bytes() <= kLarge || !reader->blocks()) read_upright(*reader, page);
}

}  // namespace gridkiln
