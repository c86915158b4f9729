#pragma once

// The eight ways to flip and turn an image, numbered from 1 as EXIF does.
#include "kernels/grid/region.hpp"

namespace gridkiln {

GK_PORTABLE GridSize upright_size(GridSize stored, int orientation) {
  return orientation >= 5 ? GridSize{stored.height, stored.width} : stored;
}

/// Where a pixel of the upright image is stored.
GK_PORTABLE Cell stored_position(Cell upright, GridSize stored, int orientation) {
  const Cell swapped = orientation >= 5 ? Cell{upright.y, upright.x} : upright;
  const bool flips_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool flips_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  return {flips_x ? stored.width - 1 - swapped.x : swapped.x,
          flips_y ? stored.height - 1 - swapped.y : swapped.y};
}

}  // namespace gridkiln
