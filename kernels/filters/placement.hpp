#pragma once

// What geometry filters do to an image's size and windows. An image whose two windows agree keeps them so.
#include <string>

#include "kernels/filters/image.hpp"

namespace gridkiln::filters {

/// No filter makes a side longer than this, unless the image had one already.
constexpr int kLongestNewSide = 1 << 20;

/// Takes whole numbers. Throws FilterError for a result that is too large.
ImageSize checked_size(double width, double height, ImageSize before);

/// A rotation or reflection: (x, y) goes to (xx * x + xy * y, yx * x + yy * y).
struct Turn {
  double xx;
  double xy;
  double yx;
  double yy;
};

/// The smallest size that holds the turned rectangle.
ImageSize turned_size(ImageSize size, const Turn& turn);

/// The pixels stay where they are in the frame. `box` is relative to the stored ones.
Placement reframed(const Image& image, const Rect& box);

/// Both windows scale as the stored pixels do.
Placement rescaled(const Image& image, ImageSize size);

/// Both windows turn about the middle of the frame, which keeps its top-left corner.
Placement turned(const Image& image, const Turn& turn);

}  // namespace gridkiln::filters
