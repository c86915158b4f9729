#include "runner/base/files/files.hpp"
#include "runner/formats/image/band_reader.hpp"

namespace gridkiln {

bool have_same_pixels(const std::string& first, const std::string& second) {
  const auto open = [](const std::string& path) {
    return BandReader([path] { return ImageReader::open(path); }, 4 << 20, BandReader::Rows::stored);
  };
  BandReader ours = open(first);
  BandReader theirs = open(second);
  if (ours.page_count() != theirs.page_count()) return false;
  for (int page = 0; page < ours.page_count(); ++page) {
    const PixelFormat format = ours.page(page).format;
    if (theirs.page(page).format != format) return false;
    for (int top = 0, end = 0; top < format.size.height; top = end) {
      const Band& own = ours.band(page, top);
      const Band& other = theirs.band(page, top);
      end = std::min(own.end(), other.end());
      const auto rows = [&, pitch = format.row_bytes()](const Band& band) {
        return as_bytes(&band.pixels.bytes[(top - band.top) * pitch], (end - top) * pitch);
      };
      if (rows(own) != rows(other)) return false;
    }
  }
  return true;
}

}  // namespace gridkiln
