#include "kernels/filters/neighbourhood.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_windows.hpp"

namespace gridkiln::filters {
namespace {

struct Sobel : WindowOp {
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

struct Laplacian : WindowOp {
  static constexpr bool kIsSmall = true;

  template <class Window>
  GK_PORTABLE float operator()(const Window& at) const {
    return std::fma(-4.0F, at(0, 0, 0), (at(0, -1, 0) + at(0, 1, 0)) + (at(0, 0, -1) + at(0, 0, 1)));
  }
};

struct Tap {
  int dx;
  int dy;
  float weight;
};

template <class Real>
struct SumOfTaps : WindowOp {
  static constexpr Batch kBatch = Batch::lanes;
  const Tap* taps;
  int count;

  template <class Window, class Store>
  GK_PORTABLE void operator()(const Window& at, Store store) const {
    Several<Real, Window::kLanes> sums{};
    for (int index = 0; index < count; ++index) {
      keep_loop_order();
      const Tap tap = taps[index];
      for (int lane = 0; lane < Window::kLanes; ++lane) {
        sums[lane] = std::fma(Real{tap.weight}, Real{at(0, tap.dx, tap.dy, lane)}, sums[lane]);
      }
    }
    for (int lane = 0; lane < Window::kLanes; ++lane) store(lane, static_cast<float>(sums[lane]));
  }
};

}  // namespace

Image sobel(Workspace& workspace, Image image, SobelOutput output, Border border) {
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    return map_windows(workspace, plane, 1, border, Sobel{{}, output});
  });
}

Image laplacian(Workspace& workspace, Image image, Border border) {
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    return map_windows(workspace, plane, 1, border, Laplacian{});
  });
}

Image convolve(Workspace& workspace, Image image, const std::vector<std::vector<float>>& kernel,
               Border border) {
  const auto reach_x = static_cast<int>(kernel[0].size() / 2);
  const auto reach_y = static_cast<int>(kernel.size() / 2);
  std::vector<Tap> taps;
  for (int dy = -reach_y; dy <= reach_y; ++dy) {
    for (int dx = -reach_x; dx <= reach_x; ++dx) {
      if (const float weight = kernel[reach_y - dy][reach_x - dx]; weight != 0)
        taps.push_back({dx, dy, weight});
    }
  }
  const Buffer<Tap> table = workspace.table(taps);
  const auto count = static_cast<int>(taps.size());
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    const Neighbourhood<1> around{{{plane.view}}, reach_x, reach_y, border};
    if (count > kLongestFloatSum) {
      return map_windows_to<1>(workspace, around, SumOfTaps<double>{{}, table.data(), count})[0];
    }
    return map_windows_to<1>(workspace, around, SumOfTaps<float>{{}, table.data(), count})[0];
  });
}

}  // namespace gridkiln::filters
