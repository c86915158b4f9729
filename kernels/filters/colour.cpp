#include "kernels/filters/colour.hpp"

#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

struct Luma {
  PlaneView red;
  PlaneView green;
  PlaneView blue;
  Rgb weights;
  GK_PORTABLE float operator()(int x, int y) const {
    return std::fma(weights.blue, blue(x, y), std::fma(weights.green, green(x, y), weights.red * red(x, y)));
  }
};

}  // namespace

Image grayscale(Workspace& workspace, Image image, Rgb weights) {
  if (image.colours < 3) return image;
  // A weighted sum is the same before and after premultiplying.
  std::vector<Plane>& planes = image.planes;
  planes[0] =
      map_pixels(workspace, image.size(), Luma{planes[0].view, planes[1].view, planes[2].view, weights});
  planes.erase(planes.begin() + 1, planes.begin() + 3);
  image.colours -= 2;
  return image;
}

}  // namespace gridkiln::filters
