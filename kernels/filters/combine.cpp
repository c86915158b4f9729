#include "kernels/filters/combine.hpp"

#include <algorithm>
#include <climits>

#include "kernels/device/for_each.hpp"
#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

struct Operate {
  PlaneView first;
  Hole first_hole;
  PlaneView second;
  Hole second_hole;
  Operation operation;

  GK_PORTABLE float operator()(int x, int y) const {
    const float a = first(x, y);
    const float b = second(x, y);
    if (first_hole.is(a) || second_hole.is(b)) return first_hole.or_nan();
    if (operation == Operation::add) return a + b;
    if (operation == Operation::subtract) return a - b;
    if (operation == Operation::multiply) return a * b;
    if (operation == Operation::divide) return a / b;
    if (operation == Operation::difference) return std::fabs(a - b);
    return (order_key(a) < order_key(b)) == (operation == Operation::min) ? a : b;
  }
};

struct Read {
  PlaneView plane;
  GK_PORTABLE float operator()(int x, int y) const { return plane(x, y); }
};

/// Minima and maxima are kept as their order keys.
struct Accumulate {
  double* values;
  double* weights;
  std::int64_t width;
  Statistic statistic;
  Hole hole;
  double weight;

  GK_PORTABLE void operator()(int x, int y, float sample) const {
    if (hole.is(sample)) return;
    const std::int64_t at = y * width + x;
    const double key = order_key(sample);
    if (statistic == Statistic::mean || statistic == Statistic::sum) {
      values[at] += weight * sample;
    } else if (weights[at] == 0 || (key < values[at]) == (statistic == Statistic::min)) {
      values[at] = key;
    }
    weights[at] += weight;
  }
};

struct Folded {
  const double* values;
  const double* weights;
  std::int64_t width;
  Statistic statistic;
  Hole hole;
  double zeros;
  bool has_centre;
  PlaneView centre;

  GK_PORTABLE float operator()(int x, int y) const {
    const std::int64_t at = y * width + x;
    if (weights[at] == 0 || (has_centre && hole.is(centre(x, y)))) return hole.or_nan();
    if (statistic == Statistic::mean) return static_cast<float>(values[at] / (weights[at] + zeros));
    if (statistic == Statistic::sum) return static_cast<float>(values[at]);
    return from_order_key(static_cast<std::int32_t>(values[at]));
  }
};

/// Above that of NaN.
constexpr int kKeyOfHole = INT_MAX;

/// A pixel's keys lie side by side.
struct StoreKey {
  int* keys;
  std::int64_t width;
  int count;
  Hole hole;
  GK_PORTABLE void operator()(int x, int y, float sample) const {
    keys[(y * width + x) * count] = hole.is(sample) ? kKeyOfHole : order_key(sample);
  }
};

/// Hoare's selection: puts the key of that rank in its place, with none greater before it.
GK_PORTABLE void select_rank(int* keys, int count, int rank) {
  for (int low = 0, high = count - 1; low < high;) {
    const int pivot = keys[rank];
    int up = low;
    int down = high;
    while (up <= down) {
      while (keys[up] < pivot) ++up;
      while (pivot < keys[down]) --down;
      if (up > down) break;
      const int moved = keys[up];
      keys[up++] = keys[down];
      keys[down--] = moved;
    }
    if (down < rank) low = up;
    if (rank < up) high = down;
  }
}

struct SelectMedian {
  int* keys;
  int count;
  int width;
  Hole hole;
  float* cells;
  std::int64_t pitch;

  [[nodiscard]] GK_PORTABLE float median(int* own) const {
    int valid = 0;
    for (int at = 0; at < count; ++at) valid += own[at] != kKeyOfHole ? 1 : 0;
    if (valid == 0) return hole.or_nan();
    select_rank(own, count, valid / 2);
    const float upper = from_order_key(own[valid / 2]);
    if (valid % 2 == 1) return upper;
    int lower = own[0];
    for (int at = 1; at < valid / 2; ++at) lower = larger(lower, own[at]);
    return static_cast<float>((double{from_order_key(lower)} + upper) / 2);
  }

  GK_PORTABLE void operator()(int pixel) const {
    cells[pixel / width * pitch + pixel % width] = median(keys + std::int64_t{pixel} * count);
  }
};

}  // namespace

void require_combinable(const ImageShape& image, const ImageShape& other) {
  if (other.size != image.size)
    throw FilterError("it is " + size_text(other.size) + ", and the image is " + size_text(image.size));
  if (other.colours != 1 && other.colours != image.colours)
    throw FilterError("it has " + std::to_string(other.colours) + " colours, and the image has " +
                      std::to_string(image.colours));
}

Image combine(Workspace& workspace, Image image, Hole hole, Image other, Hole other_hole,
              Operation operation) {
  require_combinable(shape_of(image), shape_of(other));
  other = straight(workspace, std::move(other));
  int colour = 0;
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    const PlaneView& second = other.planes[other.colours == 1 ? 0 : colour++].view;
    return map_pixels(workspace, plane.view.size, Operate{plane.view, hole, second, other_hole, operation});
  });
}

PlaneFold::PlaneFold(Workspace& workspace, ImageSize size, Statistic statistic)
    : workspace_(workspace),
      size_(size),
      statistic_(statistic),
      values_(workspace.allocate<double>(size.pixels())),
      weights_(workspace.allocate<double>(size.pixels())) {
  values_.clear();
  weights_.clear();
}

void PlaneFold::add(const Plane& plane, Hole hole, float weight) {
  for_each_pixel(workspace_, size_, Read{plane.view},
                 Accumulate{values_.data(), weights_.data(), size_.width, statistic_, hole, weight});
}

Plane PlaneFold::result(Hole hole, double zeros, const Plane* centre) const {
  return map_pixels(workspace_, size_,
                    Folded{values_.data(), weights_.data(), size_.width, statistic_, hole, zeros,
                           centre != nullptr && hole.exists, centre != nullptr ? centre->view : PlaneView{}});
}

Plane median_of_planes(Workspace& workspace, ImageSize size, int count, const BandSource& rows, Hole hole,
                       std::size_t most_bytes) {
  const std::size_t row_keys = std::size_t{1} * size.width * count;
  const int band =
      static_cast<int>(std::clamp<std::size_t>(most_bytes / sizeof(int) / row_keys, 1, size.height));
  const Buffer<int> keys = workspace.allocate<int>(row_keys * band);
  Plane result = workspace.new_plane(size);
  for (int top = 0; top < size.height; top += band) {
    const int height = smaller(band, size.height - top);
    for (int plane = 0; plane < count; ++plane) {
      const std::pair<Plane, Hole> given = rows(plane, top, height);
      for_each_pixel(workspace, {size.width, height}, Read{given.first.view},
                     StoreKey{keys.data() + plane, size.width, count, given.second});
    }
    for_each_branchy(workspace.stream(), size.width * height,
                     SelectMedian{keys.data(), count, size.width, hole,
                                  result.view.cells + top * result.view.pitch, result.view.pitch});
  }
  return result;
}

}  // namespace gridkiln::filters
