#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

enum class Morphology : std::uint8_t { erode, dilate, open, close, top_hat };

/// A disk has the pixels with dx^2 + dy^2 <= radius^2.
enum class Footprint : std::uint8_t { square, disk };

/// Minima and maxima are in the order of `order_key`.
Image morphology(Workspace& workspace, Image image, Morphology operation, int radius, Footprint footprint,
                 Border border);

}  // namespace gridkiln::filters
