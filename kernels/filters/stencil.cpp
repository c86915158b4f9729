#include "kernels/filters/stencil.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_windows.hpp"

namespace gridkiln::filters {
namespace {

struct Sobel {
  static constexpr bool kIsSmall = true;
  SobelOutput output;

  GK_PORTABLE static float smooth(float before, float middle, float after) {
    return std::fma(2.0F, middle, before + after);
  }

  template <class Window>
  GK_PORTABLE float operator()(const Window& at) const {
    const float x = 0.25F * (smooth(at(0, 1, -1), at(0, 1, 0), at(0, 1, 1)) -
                             smooth(at(0, -1, -1), at(0, -1, 0), at(0, -1, 1)));
    const float y = 0.25F * (smooth(at(0, -1, 1), at(0, 0, 1), at(0, 1, 1)) -
                             smooth(at(0, -1, -1), at(0, 0, -1), at(0, 1, -1)));
    const float magnitude = std::sqrt(std::fma(x, x, y * y));
    const float component = output == SobelOutput::x ? x : y;
    return output == SobelOutput::magnitude ? magnitude : component;
  }
};

}  // namespace

Image sobel(Workspace& workspace, Image image, SobelOutput output, Border border) {
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    return map_windows(workspace, plane, 1, border, Sobel{output});
  });
}

}  // namespace gridkiln::filters
