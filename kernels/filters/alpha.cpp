#include "kernels/filters/alpha.hpp"

#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

struct Multiply {
  PlaneView colour;
  PlaneView alpha;
  GK_PORTABLE float operator()(int x, int y) const { return colour(x, y) * alpha(x, y); }
};

struct Divide {
  PlaneView colour;
  PlaneView alpha;
  GK_PORTABLE float operator()(int x, int y) const {
    const float weight = alpha(x, y);
    return colour(x, y) / (weight == 0 ? 1.0F : weight);
  }
};

template <class Op>
Image convert(Workspace& workspace, Image image, bool to_premultiplied) {
  if (!image.has_alpha || image.is_premultiplied == to_premultiplied) return image;
  for (int colour = 0; colour < image.colours; ++colour) {
    image.planes[colour] = map_pixels(workspace, image.size(), Op{image.planes[colour].view, image.alpha()});
  }
  image.is_premultiplied = to_premultiplied;
  return image;
}

}  // namespace

Image premultiplied(Workspace& workspace, Image image) {
  return convert<Multiply>(workspace, std::move(image), true);
}
Image straight(Workspace& workspace, Image image) {
  return convert<Divide>(workspace, std::move(image), false);
}

}  // namespace gridkiln::filters
