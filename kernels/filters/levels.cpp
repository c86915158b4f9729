#include "kernels/filters/tone.hpp"

#include <mutex>
#include <numeric>

#include "kernels/device/ordered_sum.hpp"
#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

constexpr int kBins = 1 << 16;
constexpr int kNoBin = -1;

// The type of CUDA's 64-bit atomics.
using Count = unsigned long long;
using Histogram = std::vector<Count>;

#ifdef __CUDACC__
/// Whole numbers add up the same in any order.
struct CountBin {
  Count* counts;
  __device__ void operator()(int, int, int bin) const {
    // Neighbours often share a bin, and atomics on one address queue up.
    const unsigned peers = __match_any_sync(__activemask(), bin);
    if (bin != kNoBin && threadIdx.x % 32 == __ffs(peers) - 1)
      atomicAdd(counts + bin, Count{1} * __popc(peers));
  }
};
#endif

template <class Bin>
struct BinOfPixel {
  PlaneView plane;
  Bin bin;
  GK_PORTABLE int operator()(int x, int y) const {
    const float value = plane(x, y);
    return is_finite(value) ? bin(value) : kNoBin;
  }
};

template <class Bin>
Histogram count_bins([[maybe_unused]] Workspace& workspace, const Image& image, Bin bin) {
  const ImageSize size = image.size();
#ifdef __CUDACC__
  if (workspace.stream().is_gpu()) {
    const Buffer<Count> table = workspace.allocate<Count>(kBins);
    table.clear();
    for (int colour = 0; colour < image.colours; ++colour) {
      launch_pixels(workspace, size, BinOfPixel<Bin>{image.planes[colour].view, bin}, CountBin{table.data()});
    }
    return table.read(kBins);
  }
#endif
  // Pixels without a bin are spread over spare ones: a branch would be mispredicted, and one bin a queue.
  constexpr int kSpareBins = 16;
  Histogram counts(kBins + kSpareBins);
  std::vector<int> row(size.width);
  const auto note = [bins = row.data()](int x, int /*y*/, int found) {
    bins[x] = found == kNoBin ? kBins + (x & (kSpareBins - 1)) : found;
  };
  for (int colour = 0; colour < image.colours; ++colour) {
    for (int y = 0; y < size.height; ++y) {
      pixel_rows(size.width, y, y + 1, BinOfPixel<Bin>{image.planes[colour].view, bin}, note);
      for (const int found : row) ++counts[found];
    }
  }
  counts.resize(kBins);
  return counts;
}

template <class Bin>
Histogram count_bins(const Pages& pages, Bin bin) {
  Histogram all(kBins);
  std::mutex adding;
  pages([&](Workspace& workspace, const Image& image) {
    const Histogram counts = count_bins(workspace, image, bin);
    const std::scoped_lock lock(adding);
    for (int at = 0; at < kBins; ++at) all[at] += counts[at];
  });
  return all;
}

Pages alone(Workspace& workspace, const Image& image) {
  return [&](const std::function<void(Workspace&, const Image&)>& visit) { visit(workspace, image); };
}

struct UpperKeyBits {
  GK_PORTABLE int operator()(float value) const { return (order_key(value) >> 16) + kBins / 2; }
};

struct LowerKeyBits {
  int upper;
  GK_PORTABLE int operator()(float value) const {
    return UpperKeyBits{}(value) == upper ? order_key(value) & 0xffff : kNoBin;
  }
};

/// The pages' values in ascending order, without sorting them: two histograms find the bits of any one.
class SortedValues {
 public:
  explicit SortedValues(const Pages& pages) : pages_(pages), upper_(count_bins(pages, UpperKeyBits{})) {}

  [[nodiscard]] Count size() const { return std::accumulate(upper_.begin(), upper_.end(), Count{0}); }

  float operator[](Count rank) const {
    const int upper = find(upper_, rank);
    const int lower = find(count_bins(pages_, LowerKeyBits{upper}), rank);
    return from_order_key((upper - kBins / 2) * kBins + lower);
  }

 private:
  /// Leaves in `rank` the place within the bin.
  static int find(const Histogram& counts, Count& rank) {
    int bin = 0;
    for (; rank >= counts[bin]; ++bin) rank -= counts[bin];
    return bin;
  }

  const Pages& pages_;
  Histogram upper_;
};

/// The least and the greatest finite value. Both keys are 0 for none, and grow as values are added.
struct Extremes {
  std::uint32_t low;
  std::uint32_t high;

  GK_PORTABLE static Extremes of(float value) {
    const auto key = static_cast<std::uint32_t>(order_key(value)) ^ 0x80000000U;
    return {is_finite(value) ? ~key : 0, is_finite(value) ? key : 0};
  }
  GK_PORTABLE void operator+=(const Extremes& other) {
    low = larger(low, other.low);
    high = larger(high, other.high);
  }
  static float value_of(std::uint32_t key) {
    return from_order_key(static_cast<std::int32_t>(key ^ 0x80000000U));
  }
};

struct ExtremesOfPlane {
  static constexpr int kRows = 8;
  PlaneView plane;

  GK_PORTABLE Extremes operator()(int x, int y) const { return Extremes::of(plane(x, y)); }
  /// Of kRows pixels in a column.
  GK_PORTABLE Extremes operator()(int strip) const {
    Extremes found{};
    const int top = strip / plane.size.width * kRows;
    for (int row = 0; row < kRows; ++row)
      found += (*this)(strip % plane.size.width, smaller(top + row, plane.size.height - 1));
    return found;
  }
};

Extremes extremes_of([[maybe_unused]] Workspace& workspace, const PlaneView& plane) {
  const auto [width, height] = plane.size;
#ifdef __CUDACC__
  if (workspace.stream().is_gpu()) {
    const int strips = width * divide_up(height, int{ExtremesOfPlane::kRows});
    const int count = divide_up(strips, kChunkTerms);
    const Buffer<Extremes> chunks = workspace.allocate<Extremes>(count);
    sum_chunks(workspace.stream(), EvenChunks{strips}, count, ExtremesOfPlane{plane}, chunks.data());
    return add_in_order<Extremes>(chunks.read(count));
  }
#endif
  std::vector<Extremes> columns(width);
  const auto note = [all = columns.data()](int x, int /*y*/, Extremes found) { all[x] += found; };
  for (int y = 0; y < height; ++y) pixel_rows(width, y, y + 1, ExtremesOfPlane{plane}, note);
  return add_in_order<Extremes>(columns);
}

struct EvenBins {
  double low;
  double bins_per_unit;
  GK_PORTABLE int operator()(float value) const {
    const double position = (value - low) * bins_per_unit;
    return position > 0 ? static_cast<int>(smaller(position, kBins - 1.0)) : 0;
  }
};

/// The last bin of the lower class: the first that gives the greatest variance between the classes.
int otsu_bin(const Histogram& counts) {
  double total = 0;
  double moment = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    total += static_cast<double>(counts[bin]);
    moment += static_cast<double>(counts[bin]) * bin;
  }
  int best = 0;
  double greatest = 0;
  double below = 0;
  double moment_below = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    below += static_cast<double>(counts[bin]);
    moment_below += static_cast<double>(counts[bin]) * bin;
    if (below == 0 || below == total) continue;
    const double gap = moment_below / below - (moment - moment_below) / (total - below);
    const double variance = below * (total - below) * gap * gap;
    if (variance > greatest) best = bin;
    greatest = larger(greatest, variance);
  }
  return best;
}

struct IsClipped {
  float least;
  GK_PORTABLE int operator()(float value) const { return value < least || value > 1.002F ? 0 : kNoBin; }
};

struct IsEqual {
  float wanted;
  GK_PORTABLE int operator()(float value) const { return value == wanted ? 0 : kNoBin; }
};

struct AboveLevel {
  PlaneView plane;
  float level;
  GK_PORTABLE float operator()(int x, int y) const { return plane(x, y) > level ? 1.0F : 0.0F; }
};

/// Interpolates between the two nearest ranks.
double percentile(const SortedValues& values, double percent) {
  const double position = percent / 100 * static_cast<double>(values.size() - 1);
  const auto rank = static_cast<Count>(position);
  const double fraction = position - static_cast<double>(rank);
  const double below = values[rank];
  return fraction == 0 ? below : below + fraction * (values[rank + 1] - below);
}

/// In float64, because the span between two finite floats can overflow.
struct Stretch {
  PlaneView plane;
  double low;
  double span;
  GK_PORTABLE float operator()(int x, int y) const { return static_cast<float>((plane(x, y) - low) / span); }
};

}  // namespace

std::int64_t count_clipped(Workspace& workspace, const Image& image, bool is_signed) {
  return static_cast<std::int64_t>(count_bins(workspace, image, IsClipped{is_signed ? -1.002F : -0.002F})[0]);
}

std::int64_t count_equal(Workspace& workspace, const Image& image, float value) {
  return static_cast<std::int64_t>(count_bins(workspace, image, IsEqual{value})[0]);
}

float otsu_level(const Pages& pages) {
  Extremes all{};
  std::mutex adding;
  pages([&](Workspace& workspace, const Image& image) {
    for (int colour = 0; colour < image.colours; ++colour) {
      const Extremes found = extremes_of(workspace, image.planes[colour].view);
      const std::scoped_lock lock(adding);
      all += found;
    }
  });
  if (all.high == 0) return 0;
  const float low = Extremes::value_of(~all.low);
  const float high = Extremes::value_of(all.high);
  if (low == high) return high;
  const EvenBins bins{low, kBins / (double{high} - low)};
  const int last = otsu_bin(count_bins(pages, bins));
  std::int64_t inside = order_key(low);
  for (std::int64_t outside = order_key(high); outside - inside > 1;) {
    const std::int64_t middle = inside + (outside - inside) / 2;
    (bins(from_order_key(static_cast<std::int32_t>(middle))) <= last ? inside : outside) = middle;
  }
  return from_order_key(static_cast<std::int32_t>(inside));
}

Range percentiles(const Pages& pages, double low_percent, double high_percent) {
  const SortedValues values(pages);
  if (values.size() == 0) return std::nullopt;
  return std::array{percentile(values, low_percent), percentile(values, high_percent)};
}

Image stretch(Workspace& workspace, Image image, const Range& range) {
  if (!range) return straight(workspace, std::move(image));
  const double low = (*range)[0];
  const double high = (*range)[1];
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    return map_pixels(workspace, plane.view.size, Stretch{plane.view, low, high > low ? high - low : 1});
  });
}

Image normalize(Workspace& workspace, Image image, double low_percent, double high_percent) {
  image = straight(workspace, std::move(image));
  const Range range = percentiles(alone(workspace, image), low_percent, high_percent);
  return stretch(workspace, std::move(image), range);
}

Image threshold(Workspace& workspace, Image image, std::optional<float> level) {
  image = straight(workspace, std::move(image));
  const float limit = level ? *level : otsu_level(alone(workspace, image));
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    return map_pixels(workspace, plane.view.size, AboveLevel{plane.view, limit});
  });
}

}  // namespace gridkiln::filters
