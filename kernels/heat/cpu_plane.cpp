// The CPU path in two dimensions. A thread walks down a tile and keeps two rows of each time level in its
// cache.
#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "kernels/device/parallel.hpp"
#include "kernels/heat/cpu_fields.hpp"
#include "kernels/heat/tiling.hpp"
#include "kernels/heat/update.hpp"

namespace gridkiln::heat {
namespace {

constexpr int kDepth = kHalo;
constexpr int kRowBytes = 4096;
constexpr int kTileRows = 256;
constexpr int kCacheLine = 64;
constexpr int kKeepInL2 = 2;  // a locality of __builtin_prefetch

/// Consecutive held cells of a row, as offsets from a tile's left edge.
struct Run {
  int begin;
  int end;
};

void find_runs(const std::uint32_t* held, std::int64_t origin, int begin, int end, std::vector<Run>& runs) {
  runs.clear();
  const auto skip = [&](int x, bool set) {
    while (x < end) {
      const std::int64_t bit = origin + x;
      const std::uint32_t others = (set ? ~held[bit / 32] : held[bit / 32]) >> bit % 32;
      if (others != 0) return std::min(end, x + std::countr_zero(others));
      x += static_cast<int>(32 - bit % 32);
    }
    return end;
  };
  for (int x = skip(begin, false); x < end; x = skip(runs.back().end, false))
    runs.push_back({x, skip(x, true)});
}

/// `out` may be `north`.
template <class Real>
void step_row(Real* out, const Real* north, const Real* centre, const Real* south, Real k, int begin, int end,
              const std::vector<Run>& held) {
  GK_INDEPENDENT_ITERATIONS
#pragma GCC unroll 2
  for (int x = begin; x < end; ++x) {
    out[x] = update(centre[x], north[x], south[x], centre[x - 1], centre[x + 1], k);
  }
  for (const Run run : held) {
    for (int x = std::max(run.begin, begin); x < std::min(run.end, end); ++x) out[x] = centre[x];
  }
}

template <class Real>
struct TilePass {
  const Real* in;  // all three at the tile's corner
  Real* out;
  std::int64_t held_origin;
  const std::uint32_t* held;
  std::int64_t pitch;
  GridSize size;
  int depth;
  Real k;
};

template <class Real>
void step_tile(const TilePass<Real>& tile) {
  constexpr int kRowCells = kRowBytes / sizeof(Real);
  constexpr int kLineCells = kCacheLine / sizeof(Real);
  constexpr int kRingRows = 2 * kDepth;
  // The spare line keeps the rows from all falling on the same cache sets.
  struct alignas(kCacheLine) Row : std::array<Real, kRowCells + 3 * kLineCells> {};
  thread_local std::vector<Row> ring_store(kRingRows);
  thread_local std::array<std::vector<Run>, kHalo> run_store;
  Row* const ring = ring_store.data();
  std::array<std::vector<Run>, kHalo>& runs = run_store;

  // Inner levels cover the whole halo: whole vectors cost less than a ragged end.
  const int wide_end = round_up(tile.size.width, kHalo) + kHalo;
  const int share = round_up(divide_up(wide_end, tile.depth), kLineCells);
  // A row overwrites its northern neighbour of the level before, which it is the last to read.
  const auto row_at = [&](int level, int y) {
    return ring[static_cast<unsigned>(y - level + kRingRows) % kRingRows].data() + kLineCells + kHalo;
  };
  for (int lead = 1 - tile.depth; lead < tile.size.height + tile.depth - 1; ++lead) {
    find_runs(tile.held, tile.held_origin + lead * tile.pitch, -tile.depth, tile.size.width + tile.depth,
              runs[(lead + kHalo) % kHalo]);
    const Real* const next_in = tile.in + (lead + 2) * tile.pitch;
    const Real* const next_out = tile.out + std::max(lead + 2 - tile.depth, 0) * tile.pitch;
    for (int level = 1; level <= tile.depth; ++level) {
      const int y = lead - (level - 1);
      if (y < level - tile.depth) break;
      // Each level asks for its share of the next rows in and out, so memory works while the core does.
      for (int x = (level - 1) * share; x < std::min(level * share, wide_end); x += kLineCells) {
        __builtin_prefetch(next_in + x, 0, kKeepInL2);
        __builtin_prefetch(next_out + x, 1, kKeepInL2);
      }
      const auto source = [&](int row) {
        return level == 1 ? tile.in + row * tile.pitch : row_at(level - 1, row);
      };
      const bool last = level == tile.depth;
      step_row(last ? tile.out + y * tile.pitch : row_at(level, y), source(y - 1), source(y), source(y + 1),
               tile.k, last ? 0 : -kHalo, last ? tile.size.width : wide_end, runs[(y + kHalo) % kHalo]);
    }
  }
}

template <class Real>
using Levels = std::array<Real, kHalo>;

/// A pass keeps no inner state, so a probe steps its own small neighbourhood. Gives the tile's first cell
/// after each number of steps up to its depth, which is below kHalo, and writes nothing.
template <class Real>
Levels<Real> trace(const TilePass<Real>& tile) {
  constexpr int kSide = 2 * kHalo;
  std::array<std::array<std::array<Real, kSide>, kSide>, 2> patches;
  thread_local std::array<std::vector<Run>, kSide> run_store;
  std::array<std::vector<Run>, kSide>& runs = run_store;
  for (int y = 1 - tile.depth; y < tile.depth; ++y)
    find_runs(tile.held, tile.held_origin + y * tile.pitch, -tile.depth, tile.depth, runs[kHalo + y]);

  const auto row_at = [&](int level, int y) { return &patches[level % 2][kHalo + y][kHalo]; };
  Levels<Real> levels{*tile.in};
  for (int level = 1; level <= tile.depth; ++level) {
    const auto source = [&](int y) -> const Real* {
      return level == 1 ? tile.in + y * tile.pitch : row_at(level - 1, y);
    };
    // Only a diamond can still reach the middle.
    const int reach = tile.depth - level;
    for (int y = -reach; y <= reach; ++y) {
      const int half = reach - std::abs(y);
      step_row(row_at(level, y), source(y - 1), source(y), source(y + 1), tile.k, -half, half + 1,
               runs[kHalo + y]);
    }
    levels[level] = *row_at(level, 0);
  }
  return levels;
}

// Multiversioning does not extend to templates in every compiler.
GK_VECTORISED Levels<float> run_trace(const TilePass<float>& tile) { return trace(tile); }
GK_VECTORISED Levels<double> run_trace(const TilePass<double>& tile) { return trace(tile); }
GK_VECTORISED void run_tile(const TilePass<float>& tile) { step_tile(tile); }
GK_VECTORISED void run_tile(const TilePass<double>& tile) { step_tile(tile); }

template <class Real>
class CpuPlane final : public CpuFields<Real> {
 public:
  CpuPlane(const Layout& layout, std::span<const Problem> problems)
      : CpuFields<Real>(layout, problems), tiling_(choose_tiling(layout)) {}

  [[nodiscard]] int best_depth() const override { return kDepth; }

  void pass(int depth, std::uint32_t sampled) override {
    this->refresh_ghosts(kHalo);
    if (sampled != 0) sample_probes(sampled);
    const std::int64_t grain = row_grain(tiling_.tile.cells());
    parallel_ranges(tiling_.count, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t number = begin; number < end; ++number) {
        const auto [member, box] = tiling_[static_cast<unsigned>(number)];
        run_tile(pass_over(member, box, depth));
      }
    });
    std::swap(field_, next_);
  }

 private:
  static Tiling choose_tiling(const Layout& layout) {
    const int widest = kRowBytes / static_cast<int>(sizeof(Real)) - 2 * kHalo;
    const int width = round_up(divide_up(layout.grid.width, divide_up(layout.grid.width, widest)), kHalo);
    // Shorter tiles repeat more of their margins, but leave no thread idle.
    int rows = kTileRows;
    while (rows > 32 && thread_count() > 1 && Tiling(layout, {width, rows}).count < 2L * thread_count())
      rows /= 2;
    return {layout, {width, rows}};
  }

  void sample_probes(std::uint32_t sampled) {
    const std::size_t first = samples_.size();
    const std::size_t stride = this->row_of_samples();
    const std::size_t probes = problems_[0].probes.size();
    samples_.resize(first + std::popcount(sampled) * stride);
    parallel_ranges(static_cast<std::int64_t>(stride), 16, [&](std::int64_t begin, std::int64_t end) {
      for (auto column = static_cast<std::size_t>(begin); column < static_cast<std::size_t>(end); ++column) {
        const auto member = static_cast<int>(column / probes);
        const Cell probe = problems_[member].probes[column % probes];
        const Levels<Real> levels =
            run_trace(pass_over(member, {probe.x, probe.y, 1, 1}, std::bit_width(sampled) - 1));
        for (std::size_t level = 0, at = first + column; level < levels.size(); ++level) {
          if ((sampled >> level & 1U) != 0) samples_[std::exchange(at, at + stride)] = levels[level];
        }
      }
    });
  }

  [[nodiscard]] TilePass<Real> pass_over(int member, Box box, int depth) {
    const std::int64_t corner = layout_.index(member, {box.x, box.y});
    return {&field_.data()[corner], &next_.data()[corner],   corner, held_.data(),
            layout_.pitch,          {box.width, box.height}, depth,  static_cast<Real>(problems_[member].k)};
  }

  using Backend<Real>::layout_;
  using Backend<Real>::problems_;
  using Backend<Real>::field_;
  using Backend<Real>::next_;
  using Backend<Real>::held_;
  using CpuFields<Real>::samples_;
  Tiling tiling_;
};

}  // namespace

template <class Real>
std::unique_ptr<Backend<Real>> make_cpu_plane(const Layout& layout, std::span<const Problem> problems) {
  return std::make_unique<CpuPlane<Real>>(layout, problems);
}

template std::unique_ptr<Backend<float>> make_cpu_plane(const Layout&, std::span<const Problem>);
template std::unique_ptr<Backend<double>> make_cpu_plane(const Layout&, std::span<const Problem>);

}  // namespace gridkiln::heat
