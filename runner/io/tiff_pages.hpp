#pragma once

#include <cstdint>
#include <memory>
#include <string>

struct tiff;

namespace gridkiln {

/// What OpenImageIO gets wrong about TIFF, from libtiff itself.
class TiffPages {
 public:
  explicit TiffPages(const std::string& path);

  /// Throws ImageError if the chain of pages is broken, which to OpenImageIO looks like its end.
  [[nodiscard]] static int count(const std::string& path);

  /// A page may leave out its bit depth, which then is 1; Pillow writes masks so. OpenImageIO takes such a
  /// page for 8 bits. Pages are asked for in ascending order.
  bool lacks_depth(int page);

  /// The page last asked for, as 0 and 255. Throws ImageError.
  void read_bilevel(std::uint8_t* pixels);

 private:
  std::unique_ptr<tiff, void (*)(tiff*)> file_;
  int page_ = 0;
};

}  // namespace gridkiln
