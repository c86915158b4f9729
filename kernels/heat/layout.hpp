#pragma once

// How a batch of fields lies in memory, on either device.
//
// Each member is surrounded by kHalo ghost cells, which are refreshed before every pass. Ghosts turn each
// edge condition into ordinary stepping, so no kernel knows about edges:
//   periodic   ghosts copy the far side;
//   insulated  ghosts mirror the grid. Addition commutes, so a mirror image evolves bit for bit like its
//              original, and the neighbour beyond the edge always equals the edge cell;
//   fixed      ghosts are held at the edge's temperature.
#include <cstddef>
#include <cstdint>

#include "kernels/grid/region.hpp"
#include "kernels/heat/problem.hpp"

namespace gridkiln::heat {

/// Ghost cells on each side, and so the most steps that one pass can take.
constexpr int kHalo = 16;

/// Members are stacked vertically. Coordinates are those of the grid, so ghosts have negative ones.
struct Layout {
  /// Kernels fetch ahead without bounds checks; what they find past the last member is never used.
  static constexpr int kSlackRows = 8;
  static constexpr int kSlackCells = 256;

  GridSize grid;
  int members = 0;
  std::int64_t pitch = 0;  // cells

  Layout(GridSize size, int member_count)
      : grid(size), members(member_count), pitch(round_up(size.width + 2 * kHalo, 32)) {}

  [[nodiscard]] GK_PORTABLE std::int64_t row(int member, int y) const {
    return std::int64_t{member} * (grid.height + 2 * kHalo) + kHalo + y;
  }
  [[nodiscard]] GK_PORTABLE std::int64_t index(int member, int x, int y) const {
    return row(member, y) * pitch + kHalo + x;
  }
  [[nodiscard]] std::int64_t rows() const { return row(members, -kHalo) + kSlackRows; }
  [[nodiscard]] std::size_t cells() const { return rows() * pitch + kSlackCells; }

  /// Held cells have one bit each, lowest first in 32-bit words.
  [[nodiscard]] GK_PORTABLE std::int64_t held_bit(int member, int x, int y) const {
    return index(member, x, y);
  }
  [[nodiscard]] std::size_t held_words() const { return cells() / 32 + 1; }

  /// The ghosts of one member are numbered: whole rows above and below first, then the sides.
  [[nodiscard]] GK_PORTABLE std::int64_t ghosts() const {
    return 2 * kHalo * (std::int64_t{grid.width} + 2 * kHalo + grid.height);
  }
  [[nodiscard]] GK_PORTABLE Cell ghost(std::int64_t number) const {
    const auto past = [](int depth, int side) {
      return depth < kHalo ? depth - kHalo : side + depth - kHalo;
    };
    const int across = grid.width + 2 * kHalo;
    const std::int64_t in_rows = std::int64_t{2 * kHalo} * across;
    if (number < in_rows) {
      return {static_cast<int>(number % across) - kHalo,
              past(static_cast<int>(number / across), grid.height)};
    }
    number -= in_rows;
    return {past(static_cast<int>(number % (2 * kHalo)), grid.width), static_cast<int>(number / (2 * kHalo))};
  }
};

GK_PORTABLE bool is_set(const std::uint32_t* words, std::int64_t bit) {
  return (words[bit / 32] >> bit % 32 & 1U) != 0;
}

/// What a ghost stands for: a cell of the grid, or else the fixed edge that holds it.
struct GhostSource {
  Cell cell;
  const Edge* fixed = nullptr;
};

/// Brings `position` into [0, side), or returns the fixed edge that lies in the way.
GK_PORTABLE const Edge* fold(int& position, int side, const Edge& low, const Edge& high) {
  // A grid narrower than the halo takes several turns.
  while (position < 0 || position >= side) {
    const bool below = position < 0;
    const Edge& edge = below ? low : high;
    if (edge.kind == EdgeKind::fixed) return &edge;
    if (edge.kind == EdgeKind::periodic) {
      position += below ? side : -side;
    } else {
      position = below ? -1 - position : side - 1 - (position - side);
    }
  }
  return nullptr;
}

GK_PORTABLE GhostSource source_of(Cell ghost, GridSize grid, const Edges& edges) {
  const Edge* const across = fold(ghost.x, grid.width, edges.left, edges.right);
  const Edge* const down = fold(ghost.y, grid.height, edges.top, edges.bottom);
  return {ghost, across != nullptr ? across : down};
}

GK_PORTABLE bool is_ghost_held(const std::uint32_t* held, const Layout& layout, int member,
                               const Edges& edges, Cell ghost) {
  const GhostSource source = source_of(ghost, layout.grid, edges);
  return source.fixed != nullptr || is_set(held, layout.held_bit(member, source.cell.x, source.cell.y));
}

}  // namespace gridkiln::heat
