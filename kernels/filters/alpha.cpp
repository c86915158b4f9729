#include "kernels/filters/alpha.hpp"

#include <utility>

#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

// Premultiplied colour at alpha 0 is light that covers nothing, as of a flame. While the colour is straight,
// an alpha of -0 marks such a pixel; unlike a plane of its own, that follows it through every filter.
constexpr std::uint32_t kEmits = 0x80000000U;

struct Multiply {
  PlaneView colour;
  PlaneView alpha;
  bool may_emit;
  GK_PORTABLE float operator()(int x, int y) const {
    const float weight = alpha(x, y);
    return colour(x, y) * (may_emit && reinterpret_bits<std::uint32_t>(weight) == kEmits ? 1.0F : weight);
  }
};

struct MarkEmission {
  PlaneView colour;
  PlaneView alpha;
  GK_PORTABLE float operator()(int x, int y) const {
    const float weight = alpha(x, y);
    const float light = colour(x, y);
    return weight == 0 && light != 0 ? reinterpret_bits<float>(kEmits) : weight;
  }
};

struct Unmark {
  PlaneView alpha;
  GK_PORTABLE float operator()(int x, int y) const { return alpha(x, y) + 0.0F; }
};

struct Divide {
  PlaneView colour;
  PlaneView alpha;
  GK_PORTABLE float operator()(int x, int y) const {
    const float weight = alpha(x, y);
    return colour(x, y) / (weight == 0 ? 1.0F : weight);
  }
};

}  // namespace

Image premultiplied(Workspace& workspace, Image image) {
  if (!image.has_alpha || std::exchange(image.is_premultiplied, true)) return image;
  for (Plane& plane : std::span(image.planes).first(image.colours))
    plane = map_pixels(workspace, image.size(), Multiply{plane.view, image.alpha(), image.may_emit});
  if (image.may_emit)
    image.planes[image.colours] = map_pixels(workspace, image.size(), Unmark{image.alpha()});
  return image;
}

Image straight(Workspace& workspace, Image image) {
  if (!image.has_alpha || !std::exchange(image.is_premultiplied, false)) return image;
  for (Plane& plane : std::span(image.planes).first(image.colours)) {
    if (image.may_emit)
      image.planes[image.colours] =
          map_pixels(workspace, image.size(), MarkEmission{plane.view, image.alpha()});
    plane = map_pixels(workspace, image.size(), Divide{plane.view, image.alpha()});
  }
  return image;
}

}  // namespace gridkiln::filters
