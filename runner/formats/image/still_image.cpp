// Masks, flat fields and start images: one page, or some of its rows, on the host.
#include <algorithm>
#include <cstring>

#include "runner/base/system/resources.hpp"
#include "runner/base/system/shared_bytes.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {
namespace {

std::unique_ptr<ImageReader> open_still(const std::string& path) {
  std::unique_ptr<ImageReader> reader = ImageReader::open(path);
  if (reader->page_count() > 1)
    throw ImageError("it has " + std::to_string(reader->page_count()) + " pages, and one is needed");
  return reader;
}

void merge_gray_channels(Raster& picture) {
  if (!is_gray_in_colour(picture.format, picture.bytes.data(), picture.format.size.pixels())) return;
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

Raster read_stored(ImageReader& reader, const Page& page, std::optional<Rect> blocks) {
  const PixelFormat format = blocks ? with_size(page.format, size_of(*blocks)) : page.format;
  require_host_memory(format.bytes());
  Raster picture(format);
  picture.bits = page.bits;
  picture.no_data = stored_no_data(page);
  blocks ? reader.read_blocks(*blocks, picture.bytes.data()) : reader.read_pixels(picture.bytes.data());
  return picture;
}

void make_upright(Raster& picture, int orientation) {
  if (orientation != 1) {
    require_host_memory(picture.bytes.size());
    const std::vector<std::uint8_t> stored = picture.bytes;
    turn_upright(stored.data(), picture.format, orientation, picture.bytes.data());
    picture.format.size = upright_size(picture.format.size, orientation);
  }
  merge_gray_channels(picture);
}

Raster read_upright(ImageReader& reader, const Page& page) {
  Raster picture = read_stored(reader, page);
  make_upright(picture, page.orientation);
  return picture;
}

Raster read_still_image(const std::string& path) {
  const std::unique_ptr<ImageReader> reader = open_still(path);
  return read_upright(*reader, reader->next_page());
}

void check_still_image(const std::string& path) {
  const std::unique_ptr<ImageReader> reader = open_still(path);
  const Page page = reader->next_page();
  if (page.format.bytes() <= kMostReusedBytes || !reader->blocks()) read_upright(*reader, page);
}

}  // namespace gridkiln
