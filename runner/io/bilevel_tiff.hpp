#pragma once

#include <cstdint>
#include <memory>
#include <string>

struct tiff;

namespace gridkiln {

/// A TIFF page may leave out its bit depth, which then is 1; Pillow writes masks so. OpenImageIO takes such
/// a page for 8 bits and returns wrong pixels, so libtiff reads it.
class BilevelTiff {
 public:
  explicit BilevelTiff(const std::string& path);

  /// Pages are asked for in ascending order.
  bool lacks_depth(int page);

  /// The page last asked for, as 0 and 255. Throws ImageError.
  void read(std::uint8_t* pixels);

 private:
  std::unique_ptr<tiff, void (*)(tiff*)> file_;
  int page_ = 0;
};

}  // namespace gridkiln
