#include "kernels/filters/neighbourhood.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/cpu_ranks.hpp"
#include "kernels/filters/map_windows.hpp"
#include "kernels/filters/sorting_network.hpp"

namespace gridkiln::filters {
namespace {

/// Four windows, one below the other, share the sorting of their rows and the merging of common ones.
template <int Radius>
struct MedianByNetwork : KeyedOp {
  static constexpr Batch kBatch = Batch::rows;
  static constexpr bool kIsSmall = true;
  static constexpr int kSide = 2 * Radius + 1;
  static_assert(kThreadRows == 4);

  /// Rows count from the top of the first window.
  template <int First, int Count, class Window>
  GK_PORTABLE static Keys<Count * kSide> sorted_rows(const Window& at) {
    if constexpr (Count == 1) {
      return sorted(generate<kSide>(
          [&](auto column) { return key(at(0, decltype(column)::value - Radius, First - Radius)); }));
    } else {
      constexpr int kFew = Count > 2 ? 2 : 1;
      return merged(sorted_rows<First, kFew>(at), sorted_rows<First + kFew, Count - kFew>(at));
    }
  }

  /// Drops the values that cannot be the median, whatever the window's other rows hold.
  template <int Missing, int Count>
  GK_PORTABLE static Keys<Missing + 1> candidates(const Keys<Count>& keys) {
    return slice<(Count - Missing) / 2, Missing + 1>(keys);
  }

  template <int Index = 0>
  GK_PORTABLE static std::int32_t middle(const Keys<kSide + 1>& most, const Keys<kSide>& last) {
    if constexpr (Index == kSide) {
      return most[kSide];
    } else {
      return smaller(larger(most[Index], last[kSide - 1 - Index]), middle<Index + 1>(most, last));
    }
  }

  template <class Window, class Store>
  GK_PORTABLE void operator()(const Window& at, Store store) const {
    Keys<kSide + 1> upper;
    Keys<kSide + 1> lower;
    if constexpr (Radius == 1) {
      upper = candidates<kSide>(sorted_rows<1, 2>(at));
      lower = candidates<kSide>(sorted_rows<kSide, 2>(at));
    } else {
      const auto common = sorted_rows<3, kSide - 3>(at);
      upper = candidates<kSide>(merged(common, sorted_rows<1, 2>(at)));
      lower = candidates<kSide>(merged(common, sorted_rows<kSide, 2>(at)));
    }
    const Keys<4> medians{{middle(upper, sorted_rows<0, 1>(at)), middle(upper, sorted_rows<kSide, 1>(at)),
                           middle(lower, sorted_rows<2, 1>(at)),
                           middle(lower, sorted_rows<kSide + 2, 1>(at))}};
    for (int row = 0; row < kThreadRows; ++row) store(row, from_order_key(medians[row]));
  }
};

/// Halves a range of keys until one is left. The ends move on to keys that occur, which saves most rounds.
struct MedianByBisection : KeyedOp {
  static constexpr Batch kBatch = Batch::lanes;
  int radius;

  template <int Lanes>
  struct Split {
    Keys<Lanes> count;  // of the keys up to the pivot
    Keys<Lanes> below;  // the greatest of those
    Keys<Lanes> above;  // the least of the others
  };

  template <class Window>
  GK_PORTABLE Split<Window::kLanes> split(const Window& at, const Keys<Window::kLanes>& pivots) const {
    Split<Window::kLanes> parts{};
    for (int lane = 0; lane < Window::kLanes; ++lane) {
      parts.below[lane] = INT32_MIN;
      parts.above[lane] = INT32_MAX;
    }
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        keep_loop_order();
        for (int lane = 0; lane < Window::kLanes; ++lane) {
          const std::int32_t value = key(at(0, dx, dy, lane));
          const bool is_below = value <= pivots[lane];
          parts.count[lane] += is_below ? 1 : 0;
          parts.below[lane] = larger(parts.below[lane], is_below ? value : INT32_MIN);
          parts.above[lane] = smaller(parts.above[lane], is_below ? INT32_MAX : value);
        }
      }
    }
    return parts;
  }

  template <class Window, class Store>
  GK_PORTABLE void operator()(const Window& at, Store store) const {
    const int rank = 2 * radius * (radius + 1);
    Keys<Window::kLanes> low;
    Keys<Window::kLanes> high;
    for (int lane = 0; lane < Window::kLanes; ++lane) low[lane] = high[lane] = key(at(0, 0, 0, lane));
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        keep_loop_order();
        for (int lane = 0; lane < Window::kLanes; ++lane) {
          low[lane] = smaller(low[lane], key(at(0, dx, dy, lane)));
          high[lane] = larger(high[lane], key(at(0, dx, dy, lane)));
        }
      }
    }
    for (int open = 1; open != 0;) {
      Keys<Window::kLanes> pivots;
      for (int lane = 0; lane < Window::kLanes; ++lane) {
        pivots[lane] = (low[lane] & high[lane]) + ((low[lane] ^ high[lane]) >> 1);  // the mean, rounded down
      }
      const auto parts = split(at, pivots);
      open = 0;
      for (int lane = 0; lane < Window::kLanes; ++lane) {
        // With exactly half of the others on one side, the nearest key is the median.
        const int count = parts.count[lane];
        if (count > rank) high[lane] = parts.below[lane];
        if (count <= rank) low[lane] = parts.above[lane];
        if (count == rank + 1) low[lane] = high[lane];
        if (count == rank) high[lane] = low[lane];
        open += low[lane] < high[lane] ? 1 : 0;
      }
    }
    for (int lane = 0; lane < Window::kLanes; ++lane) store(lane, from_order_key(low[lane]));
  }
};

}  // namespace

Image median(Workspace& workspace, Image image, int radius, Border border) {
  if (radius == 0) return image;
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    if (radius == 1) return map_windows(workspace, plane, radius, border, MedianByNetwork<1>{});
    if (radius == 2) return map_windows(workspace, plane, radius, border, MedianByNetwork<2>{});
    if (radius == 3) return map_windows(workspace, plane, radius, border, MedianByNetwork<3>{});
    if (!workspace.stream().is_gpu()) return cpu_median(workspace, plane.view, radius, border);
    return map_windows(workspace, plane, radius, border, MedianByBisection{{}, radius});
  });
}

}  // namespace gridkiln::filters
