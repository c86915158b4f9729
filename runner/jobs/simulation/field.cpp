#include "runner/jobs/simulation/field.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "kernels/device/parallel.hpp"

namespace gridkiln {
namespace {

constexpr std::int64_t kBlockCells = 1 << 16;

/// Sums each block of cells in order, and then the blocks in order.
template <class Real>
FieldSummary summarise_scaled(const Real* cells, std::int64_t count, double scale) {
  std::vector<FieldSummary> blocks(divide_up(count, kBlockCells));
  parallel_for(std::ssize(blocks), [&](std::int64_t block) {
    const std::int64_t begin = block * kBlockCells;
    FieldSummary part{true, cells[begin], cells[begin], 0};
    for (std::int64_t at = begin; at < std::min(count, begin + kBlockCells); ++at) {
      part.min = std::min<double>(part.min, cells[at]);
      part.max = std::max<double>(part.max, cells[at]);
      part.mean += cells[at] * scale;
    }
    blocks[block] = part;
  });
  FieldSummary whole{true, blocks[0].min, blocks[0].max, 0};
  for (const FieldSummary& part : blocks) {
    whole = {true, std::min(whole.min, part.min), std::max(whole.max, part.max), whole.mean + part.mean};
  }
  whole.is_finite = std::isfinite(whole.mean);
  whole.mean = std::clamp(whole.mean / static_cast<double>(count) / scale, whole.min, whole.max);
  return whole;
}

}  // namespace

FieldSummary summarise(const Field& field) {
  return field.visit([&](const auto* cells) {
    const FieldSummary plain = summarise_scaled(cells, field.grid().cells(), 1);
    // Finite cells can still have a sum that is not.
    return plain.is_finite ? plain : summarise_scaled(cells, field.grid().cells(), 0x1p-64);
  });
}

bool is_finite(const Field& field) {
  std::atomic<bool> finite = true;
  field.visit([&]<class Real>(const Real* cells) {
    parallel_ranges(field.grid().cells(), 4 * kBlockCells, [&](std::int64_t begin, std::int64_t end) {
      unsigned others = 0;
      for (std::int64_t at = begin; at < end; ++at)
        others |= std::abs(cells[at]) <= std::numeric_limits<Real>::max() ? 0U : 1U;
      if (others != 0) finite = false;
    });
  });
  return finite;
}

}  // namespace gridkiln
