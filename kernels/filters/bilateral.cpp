#include "kernels/filters/neighbourhood.hpp"

#include <algorithm>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_windows.hpp"
#include "kernels/math/exact.hpp"

namespace gridkiln::filters {
namespace {

constexpr int kMostColoursAtOnce = 4;

/// A neighbour's weight is 2^(by_distance * distance^2 + by_colour * difference^2).
struct Bell {
  int radius;
  float by_distance;
  float by_colour;
};

/// Gives `Count` colours from `first` on. With `IsWhole` those are all; else the last one may repeat.
template <int Count, bool IsWhole>
struct Bilateral : WindowOp {
  static constexpr Batch kBatch = Batch::lanes;
  Bell bell;
  int first = 0;
  int colours = Count;

  /// Weighed differences from the centre, so that a flat area stays exactly as it is; then the weights.
  template <int Lanes>
  using Sums = Several<Several<float, Lanes>, Count + 1>;

  [[nodiscard]] GK_PORTABLE int plane(int output) const {
    return IsWhole ? output : smaller(first + output, colours - 1);
  }

  template <class Window>
  GK_PORTABLE Sums<Window::kLanes> sum_row(const Window& at, int dy) const {
    Sums<Window::kLanes> sums{};
    const int reach = disk_reach(bell.radius, dy);
    for (int dx = -reach; dx <= reach; ++dx) {
      keep_loop_order();
      const float nearness = bell.by_distance * static_cast<float>(dx * dx + dy * dy);
      for (int lane = 0; lane < Window::kLanes; ++lane) {
        const auto difference = [&](int colour) { return at(colour, dx, dy, lane) - at(colour, 0, 0, lane); };
        float squares = difference(0) * difference(0);
        for (int colour = 1; colour < (IsWhole ? Count : colours); ++colour) {
          squares = std::fma(difference(colour), difference(colour), squares);
        }
        const float weight = exact::falloff(std::fma(bell.by_colour, squares, nearness));
        for (int output = 0; output < Count; ++output) {
          sums[output][lane] = std::fma(weight, difference(plane(output)), sums[output][lane]);
        }
        sums[Count][lane] += weight;
      }
    }
    return sums;
  }

  template <class Window, class Store>
  GK_PORTABLE void operator()(const Window& at, Store store) const {
    // Summing row by row keeps the rounding of a large disk small.
    Sums<Window::kLanes> totals{};
    for (int dy = -bell.radius; dy <= bell.radius; ++dy) {
      const auto sums = sum_row(at, dy);
      for (int index = 0; index <= Count; ++index) {
        for (int lane = 0; lane < Window::kLanes; ++lane) totals[index][lane] += sums[index][lane];
      }
    }
    for (int lane = 0; lane < Window::kLanes; ++lane) {
      Several<float, Count> result;
      for (int output = 0; output < Count; ++output) {
        result[output] = at(plane(output), 0, 0, lane) + totals[output][lane] / totals[Count][lane];
      }
      store(lane, result);
    }
  }
};

template <int Count>
Image filter_few(Workspace& workspace, Image image, Bell bell, Border border) {
  Neighbourhood<Count> around{{}, bell.radius, bell.radius, border};
  for (int colour = 0; colour < Count; ++colour) around.planes[colour] = image.planes[colour].view;
  std::ranges::copy(map_windows_to<Count>(workspace, around, Bilateral<Count, true>{{}, bell}),
                    image.planes.begin());
  return image;
}

struct SomeOfMany {
  const PlaneView* planes;
  Border border;
  Bilateral<kMostColoursAtOnce, false> op;
  static_assert(decltype(op)::kBatch == Batch::lanes);

  GK_PORTABLE Several<float, kMostColoursAtOnce> operator()(int x, int y) const {
    Several<float, kMostColoursAtOnce> values{};
    op(FetchedWindow<WindowOp>{planes, border, x, y}, [&](int, const auto& result) { values = result; });
    return values;
  }
};

Image filter_many(Workspace& workspace, const Image& image, Bell bell, Border border) {
  std::vector<PlaneView> views(image.colours);
  for (int colour = 0; colour < image.colours; ++colour) views[colour] = image.planes[colour].view;
  const Buffer<PlaneView> table = workspace.table(views);
  Image result = image;
  for (int first = 0; first < image.colours; first += kMostColoursAtOnce) {
    const auto planes = map_pixels_to<kMostColoursAtOnce>(
        workspace, image.size(), SomeOfMany{table.data(), border, {{}, bell, first, image.colours}});
    std::copy_n(planes.begin(), smaller(kMostColoursAtOnce, image.colours - first), &result.planes[first]);
  }
  return result;
}

/// Stays finite, or the centre's own weight would be NaN.
float steepness(double sigma) {
  return static_cast<float>(larger(-0.5 / exact::kLn2 / sigma / sigma, -1e38));
}

}  // namespace

int bilateral_radius(double sigma) { return static_cast<int>(std::ceil(2 * sigma)); }

Image bilateral(Workspace& workspace, Image image, double sigma, double sigma_range, Border border) {
  image = straight(workspace, std::move(image));
  const Bell bell{bilateral_radius(sigma), steepness(sigma), steepness(sigma_range)};
  switch (image.colours) {
    case 1:
      return filter_few<1>(workspace, std::move(image), bell, border);
    case 2:
      return filter_few<2>(workspace, std::move(image), bell, border);
    case 3:
      return filter_few<3>(workspace, std::move(image), bell, border);
    case kMostColoursAtOnce:
      return filter_few<kMostColoursAtOnce>(workspace, std::move(image), bell, border);
    default:
      return filter_many(workspace, image, bell, border);
  }
}

}  // namespace gridkiln::filters
