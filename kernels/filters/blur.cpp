#include "kernels/filters/neighbourhood.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_separable.hpp"
#include "kernels/math/exact.hpp"

namespace gridkiln::filters {
namespace {

template <class Real>
struct Mean {
  using Sum = Real;
  float area;
  float reciprocal = 1 / area;

  GK_PORTABLE static Sum start() { return 0; }
  GK_PORTABLE static Sum add(Sum sum, int /*tap*/, float value) { return sum + value; }
  GK_PORTABLE static float value(Sum sum) { return static_cast<float>(sum); }
  [[nodiscard]] GK_PORTABLE float finish(float sum) const {
    const float mean = quick_quotient(sum, area, reciprocal);
    return is_finite(sum) ? mean : sum;
  }
};

template <class Real, class Weights>
struct WeightedSum {
  using Sum = Real;
  Weights weights;

  GK_PORTABLE static Sum start() { return 0; }
  [[nodiscard]] GK_PORTABLE Sum add(Sum sum, int tap, float value) const {
    return std::fma(Sum{weights[tap]}, Sum{value}, sum);
  }
  GK_PORTABLE static float value(Sum sum) { return static_cast<float>(sum); }
  GK_PORTABLE static float finish(float sum) { return sum; }
};

struct DivideByWeightInside {
  PlaneView sums;
  const float* across;
  const float* down;
  GK_PORTABLE float operator()(int x, int y) const { return sums(x, y) / (across[x] * down[y]); }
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

/// For `shrink`, `fold` must leave the weighted sum undivided.
template <class Fold>
Image blur(Workspace& workspace, Image image, const std::vector<float>& weights, Border border,
           const Fold& fold) {
  const int radius = static_cast<int>(weights.size() / 2);
  if (radius == 0) return image;
  image = premultiplied(workspace, std::move(image));
  image.planes = map_separable(workspace, std::move(image.planes), radius, border, fold);
  if (border != Border::shrink) return image;
  const Buffer<float> across = workspace.table(weight_inside(weights, image.size().width));
  const Buffer<float> down = workspace.table(weight_inside(weights, image.size().height));
  return filter_weighed(workspace, std::move(image), [&](const Plane& plane) {
    return map_pixels(workspace, plane.view.size,
                      DivideByWeightInside{plane.view, across.data(), down.data()});
  });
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
  const std::vector<float> ones(2 * radius + 1, 1);
  const float area = border == Border::shrink ? 1 : static_cast<float>(ones.size() * ones.size());
  if (ones.size() > kLongestFloatSum)
    return blur(workspace, std::move(image), ones, border, Mean<double>{area});
  return blur(workspace, std::move(image), ones, border, Mean<float>{area});
}

int gaussian_radius(double sigma) { return static_cast<int>(std::floor(4 * sigma + 0.5)); }

std::vector<float> gaussian_weights(double sigma) {
  const int radius = gaussian_radius(sigma);
  std::vector<double> bell;
  for (int at = -radius; at <= radius; ++at) bell.push_back(exact::exp(-0.5 * (at / sigma) * (at / sigma)));
  const double total = std::accumulate(bell.begin(), bell.end(), 0.0);
  std::vector<float> weights;
  weights.reserve(bell.size());
  for (const double value : bell) weights.push_back(static_cast<float>(value / total));
  return weights;
}

Image gaussian_blur(Workspace& workspace, Image image, double sigma, Border border) {
  const std::vector<float> weights = gaussian_weights(sigma);
  if (weights.size() > kLongestFloatSum) {
    const Buffer<float> table = workspace.table(weights);
    return blur(workspace, std::move(image), weights, border,
                WeightedSum<double, const float*>{table.data()});
  }
  // As a kernel's argument they need no copy of their own, and no load for each thread.
  WeightedSum<float, Several<float, kLongestFloatSum>> fold{};
  std::ranges::copy(weights, fold.weights.items);
  return blur(workspace, std::move(image), weights, border, fold);
}

Image unsharp(Workspace& workspace, Image image, double sigma, float amount, Border border) {
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    const Image blurred = gaussian_blur(workspace, {.planes = {plane}}, sigma, border);
    return map_pixels(workspace, plane.view.size, Sharpen{plane.view, blurred.planes[0].view, amount});
  });
}

}  // namespace gridkiln::filters
