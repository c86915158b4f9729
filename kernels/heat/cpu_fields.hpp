#pragma once

#include <algorithm>
#include <utility>

#include "kernels/heat/backend.hpp"

namespace gridkiln::heat {

/// What the CPU does around a pass, in two dimensions and in three: heaters, ghosts and samples.
template <class Real>
class CpuFields : public Backend<Real> {
 public:
  CpuFields(const Layout& layout, std::span<const Problem> problems) : Backend<Real>({}, layout, problems) {}

  void paint(int member, const Region& region, Real temperature, bool hold) final {
    // Rows share no word of held bits, since ghosts lie between them.
    region.for_each_cell(region.box, [&](Cell cell) {
      field_.data()[layout_.index(member, cell)] = temperature;
      if (hold) set_held(member, cell);
    });
  }

  void hold_ghosts() final {
    for (int member = 0; member < layout_.members; ++member) {
      for (std::int64_t number = 0; number < layout_.ghosts(); ++number) {
        const Cell ghost = layout_.ghost(number);
        if (is_ghost_held(held_.data(), layout_, member, problems_[member].edges, ghost))
          set_held(member, ghost);
      }
    }
  }

  void expect_samples(std::size_t rows) final { samples_.reserve(rows * row_of_samples()); }
  std::vector<Real> finish() final { return std::exchange(samples_, {}); }

 protected:
  /// Those within `reach` of the grid.
  void refresh_ghosts(int reach) {
    const GridSize grid = layout_.grid;
    const int beyond = grid.is_volume() ? reach : 0;
    const Box rows{0, -reach, grid.width, grid.height + 2 * reach, -beyond, grid.layers() + 2 * beyond};
    parallel_ranges(rows.rows() * layout_.members, 128, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t row = begin; row < end; ++row)
        refresh_ghost_row(static_cast<int>(row / rows.rows()), rows.start_of_row(row % rows.rows()), reach);
    });
  }

  [[nodiscard]] std::size_t row_of_samples() const { return problems_.size() * problems_[0].probes.size(); }

  using Backend<Real>::layout_;
  using Backend<Real>::problems_;
  using Backend<Real>::field_;
  using Backend<Real>::held_;
  std::vector<Real> samples_;

 private:
  void set_held(int member, Cell cell) {
    const std::int64_t bit = layout_.index(member, cell);
    held_.data()[bit / 32] |= 1U << bit % 32;
  }

  void refresh_ghost_row(int member, Cell first, int reach) {
    const Edges& edges = problems_[member].edges;
    const int width = layout_.grid.width;
    Real* const row = &field_.data()[layout_.index(member, first)];
    const GhostSource source = source_of(first, layout_.grid, edges);
    if (source.fixed != nullptr) {
      std::fill_n(row, width, static_cast<Real>(source.fixed->temperature));
    } else if (source.cell.y != first.y || source.cell.z != first.z) {
      std::copy_n(&field_.data()[layout_.index(member, source.cell)], width, row);
    }
    for (int step = 0; step < reach; ++step) {
      for (const int x : {-1 - step, width + step}) {
        int source_x = x;
        const Edge* const fixed = fold(source_x, width, edges.left, edges.right);
        row[x] = fixed != nullptr ? static_cast<Real>(fixed->temperature) : row[source_x];
      }
    }
  }
};

}  // namespace gridkiln::heat
