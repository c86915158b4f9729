#pragma once

#include "kernels/filters/image.hpp"

namespace gridkiln::filters {

/// What is known of an image before its samples are.
struct ImageShape {
  GridSize size;
  int channels = 1;
  int colours = 1;
  bool has_alpha = false;
  bool operator==(const ImageShape&) const = default;
};

inline ImageShape shape_of(const Image& image) {
  return {image.size(), image.channels(), image.colours, image.has_alpha};
}

}  // namespace gridkiln::filters
