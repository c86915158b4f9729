#pragma once

#include <cstdint>
#include <string>

#include "kernels/math/portable.hpp"

namespace gridkiln {

/// Images are flat and measured in pixels. A simulation's cells have types of their own, in kernels/grid.
struct ImageSize {
  int width = 0;
  int height = 0;

  [[nodiscard]] GK_PORTABLE std::int64_t pixels() const { return std::int64_t{width} * height; }
  bool operator==(const ImageSize&) const = default;
};

/// "64 by 48".
inline std::string size_text(ImageSize size) {
  return std::to_string(size.width) + " by " + std::to_string(size.height);
}

struct Pixel {
  int x = 0;
  int y = 0;
};

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

// The eight ways to flip and turn an image, numbered from 1 as EXIF does.

GK_PORTABLE ImageSize upright_size(ImageSize stored, int orientation) {
  return orientation >= 5 ? ImageSize{stored.height, stored.width} : stored;
}

/// Where a pixel of the upright image is stored.
GK_PORTABLE Pixel stored_position(Pixel upright, ImageSize stored, int orientation) {
  const Pixel swapped = orientation >= 5 ? Pixel{upright.y, upright.x} : upright;
  const bool flips_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  return {flips_x ? stored.width - 1 - swapped.x : swapped.x,
          flips_y ? stored.height - 1 - swapped.y : swapped.y};
}

}  // namespace gridkiln
