#include "kernels/filters/blur.hpp"

#include <numeric>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_separable.hpp"
#include "kernels/math/exact.hpp"

namespace gridkiln::filters {
namespace {

/// Without `IsWeighted`, every tap counts once.
template <class Real, bool IsWeighted>
struct WeightedSum {
  using Sum = Real;
  const float* weights;
  float divisor;
  const float* inside_across;  // for `shrink`, the weight that falls inside, by column and by row
  const float* inside_down;

  [[nodiscard]] GK_PORTABLE Sum start() const { return 0; }
  [[nodiscard]] GK_PORTABLE Sum add(Sum sum, int tap, float value) const {
    return IsWeighted ? std::fma(Sum{weights[tap]}, Sum{value}, sum) : sum + value;
  }
  [[nodiscard]] GK_PORTABLE float value(Sum sum) const { return static_cast<float>(sum); }
  [[nodiscard]] GK_PORTABLE float finish(float sum, int x, int y) const {
    if (inside_across != nullptr) return sum / (inside_across[x] * inside_down[y]);
    return IsWeighted ? sum : sum / divisor;
  }
};

std::vector<float> weight_inside(const std::vector<float>& weights, int size) {
  const int radius = static_cast<int>(weights.size() / 2);
  std::vector<double> before{0};
  for (const float weight : weights) before.push_back(before.back() + weight);
  std::vector<float> inside(size);
  for (int at = 0; at < size; ++at) {
    inside[at] = static_cast<float>(before[smaller(2 * radius + 1, size - at + radius)] -
                                    before[larger(0, radius - at)]);
  }
  return inside;
}

template <bool IsWeighted>
Image blur(Workspace& workspace, Image image, const std::vector<float>& weights, Border border) {
  const int radius = static_cast<int>(weights.size() / 2);
  if (radius == 0) return image;
  const Table<float> taps = IsWeighted ? workspace.table(weights) : Table<float>{};
  Table<float> across;
  Table<float> down;
  if (border == Border::shrink) {
    across = workspace.table(weight_inside(weights, image.size().width));
    down = workspace.table(weight_inside(weights, image.size().height));
  }
  const auto area = static_cast<float>(weights.size() * weights.size());
  return filter_weighed(workspace, std::move(image), [&](const Plane& plane) {
    if (2 * radius + 1 <= kLongestFloatSum) {
      return map_separable(workspace, plane, radius, border,
                           WeightedSum<float, IsWeighted>{taps.values, area, across.values, down.values});
    }
    return map_separable(workspace, plane, radius, border,
                         WeightedSum<double, IsWeighted>{taps.values, area, across.values, down.values});
  });
}

std::vector<float> gaussian_weights(double sigma) {
  const auto radius = static_cast<int>(std::floor(4 * sigma + 0.5));
  std::vector<double> bell;
  for (int at = -radius; at <= radius; ++at) bell.push_back(exact::exp(-0.5 * (at / sigma) * (at / sigma)));
  const double total = std::accumulate(bell.begin(), bell.end(), 0.0);
  std::vector<float> weights;
  weights.reserve(bell.size());
  for (const double value : bell) weights.push_back(static_cast<float>(value / total));
  return weights;
}

struct Sharpen {
  PlaneView plane;
  PlaneView blurred;
  float amount;
  GK_PORTABLE float operator()(int x, int y) const {
    const float value = plane(x, y);
    return std::fma(amount, value - blurred(x, y), value);
  }
};

}  // namespace

Image box_blur(Workspace& workspace, Image image, int radius, Border border) {
  return blur<false>(workspace, std::move(image), std::vector<float>(2 * radius + 1, 1), border);
}

Image gaussian_blur(Workspace& workspace, Image image, double sigma, Border border) {
  return blur<true>(workspace, std::move(image), gaussian_weights(sigma), border);
}

Image unsharp(Workspace& workspace, Image image, double sigma, float amount, Border border) {
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    const Image blurred = gaussian_blur(workspace, {.planes = {plane}}, sigma, border);
    return map_pixels(workspace, plane.view.size, Sharpen{plane.view, blurred.planes[0].view, amount});
  });
}

}  // namespace gridkiln::filters
