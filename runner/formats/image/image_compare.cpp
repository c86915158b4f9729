
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

bool have_same_pixels(const std::string& first, const std::string& second) {
  const std::unique_ptr<ImageReader> ours = ImageReader::open(first);
  const std::unique_ptr<ImageReader> theirs = ImageReader::open(second);
  if (ours->page_count() != theirs->page_count()) return false;
  for (int page = 0; page < ours->page_count(); ++page) {
    const PixelFormat format = ours->next_page().format;
    if (theirs->next_page().format != format) return false;
    Raster our_pixels(format);
    Raster their_pixels(format);
    ours->read_pixels(our_pixels.bytes.data());
    theirs->read_pixels(their_pixels.bytes.data());
    if (our_pixels.bytes != their_pixels.bytes) return false;
  }
  return true;
}

}  // namespace gridkiln
