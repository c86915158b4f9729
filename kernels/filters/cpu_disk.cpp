// A disk is a union of columns that grow taller toward its middle. For one row of results, the extremes of
// all columns are grown together and folded in at each distance, so the work stays in two cached rows.
#include <algorithm>

#include "kernels/filters/cpu_ranks.hpp"
#include "kernels/filters/map_windows.hpp"

namespace gridkiln::filters {
namespace {

/// Flipping every bit reverses the order, so one search for the least key serves both extremes.
struct FlippedKey {
  PlaneView plane;
  std::int32_t flip;
  float operator()(int x, int y) const { return reinterpret_bits<float>(order_key(plane(x, y)) ^ flip); }
};

void lower(std::int32_t* __restrict least, const auto* first, const auto* second, int count) {
  for (int x = 0; x < count; ++x) {
    least[x] = smaller(least[x], smaller(reinterpret_bits<std::int32_t>(first[x]),
                                         reinterpret_bits<std::int32_t>(second[x])));
  }
}

GK_VECTORISED void disk_rows(const PlaneView& keys, std::int32_t flip, int radius, Border border,
                             const PlaneView& result, int begin, int end) {
  const auto [width, height] = keys.size;
  const int reach = smaller(radius, width);  // beyond that, every border repeats itself
  // What a clamp or a mirror shows outside, the disk also holds inside.
  const std::int32_t zero = order_key(0.0F) ^ flip;
  const bool reads_zero = border_position(-1, width, border) == kOutside;
  std::vector<std::int32_t> padded(width + 2 * std::size_t{1} * reach, reads_zero ? zero : INT32_MAX);
  std::int32_t* const columns = &padded[reach];
  std::vector<std::int32_t> least(width);
  const std::vector<float> zeros(width, reinterpret_bits<float>(zero));
  const auto row = [&](int y) -> const float* {
    const int inside = border_position(y, keys.size.height, border);
    return inside == kOutside ? zeros.data() : keys.cells + inside * keys.pitch;
  };
  for (int y = begin; y < end; ++y) {
    std::memcpy(columns, row(y), width * sizeof(float));
    std::ranges::fill(least, INT32_MAX);
    for (int dx = reach, dy = 1; dx >= 0; --dx) {
      for (const int top = smaller(disk_reach(radius, dx), height); dy <= top; ++dy)
        lower(columns, row(y - dy), row(y + dy), width);
      if (border == Border::wrap) {
        std::copy_n(columns + width - dx, dx, columns - dx);
        std::copy_n(columns, dx, columns + width);
      }
      lower(least.data(), columns - dx, columns + dx, width);
    }
    float* const out = result.cells + y * result.pitch;
    for (int x = 0; x < width; ++x) out[x] = from_order_key(least[x] ^ flip);
  }
}

}  // namespace

Plane cpu_disk_extreme(Workspace& workspace, const PlaneView& plane, int radius, Border border,
                       bool is_greatest) {
  const std::int32_t flip = is_greatest ? -1 : 0;
  const Plane keys = map_pixels(workspace, plane.size, FlippedKey{plane, flip});
  Plane result = workspace.new_plane(plane.size);
  parallel_ranges(plane.size.height, row_grain(plane.size.width), [&](int begin, int end) {
    disk_rows(keys.view, flip, radius, border, result.view, begin, end);
  });
  return result;
}

}  // namespace gridkiln::filters
