#pragma once

// How a batch of fields lies in memory, on either device.
//
// Each member is surrounded by ghost cells, which get their values anew for every pass. Ghosts turn each
// edge condition into ordinary stepping:
//   periodic   ghosts copy the far side;
//   insulated  ghosts mirror the grid. Addition commutes, so a mirror image evolves bit for bit like its
//              original, and the neighbour beyond the edge always equals the edge cell;
//   fixed      ghosts are held at the edge's temperature.
#include <cstddef>
#include <cstdint>

#include "kernels/grid/region.hpp"
#include "kernels/heat/problem.hpp"

namespace gridkiln::heat {

/// Ghost cells on each side, and so the most steps that one pass can take: of a plane, and of a volume.
constexpr int kHalo = 16;
constexpr int kVolumeHalo = 4;

/// Members are stacked one after another. Coordinates are those of the grid, so ghosts have negative ones.
struct Layout {
  /// Kernels fetch ahead without bounds checks; what they find past the last member is never used.
  static constexpr int kSlackRows = 8;
  static constexpr int kSlackCells = 256;
  static constexpr int kVolumeSlackRows = 64;

  GridSize grid;
  int members = 0;
  int halo = 0;
  int margin = 0;          // before a row's first cell, which so starts a sector of a GPU's memory
  std::int64_t pitch = 0;  // cells

  Layout(GridSize size, int member_count)
      : grid(size),
        members(member_count),
        halo(size.is_volume() ? kVolumeHalo : kHalo),
        margin(larger(halo, 8)),
        pitch(round_up(margin + size.width + halo, 32)) {}

  [[nodiscard]] GK_PORTABLE std::int64_t layer() const { return (grid.height + 2 * halo) * pitch; }
  [[nodiscard]] GK_PORTABLE std::int64_t layer_of(int member, int z) const {
    return grid.is_volume() ? std::int64_t{member} * (grid.depth + 2 * halo) + halo + z : member;
  }
  [[nodiscard]] GK_PORTABLE std::int64_t row(int member, int y, int z = 0) const {
    return layer_of(member, z) * (grid.height + 2 * halo) + halo + y;
  }
  /// Also the number of its bit among the held cells, which have one each, lowest first in 32-bit words.
  [[nodiscard]] GK_PORTABLE std::int64_t index(int member, Cell cell) const {
    return row(member, cell.y, cell.z) * pitch + margin + cell.x;
  }
  [[nodiscard]] std::int64_t rows() const {
    return row(members, -halo, -halo) + (grid.is_volume() ? kVolumeSlackRows : kSlackRows);
  }
  [[nodiscard]] std::size_t cells() const { return rows() * pitch + kSlackCells; }
  [[nodiscard]] std::size_t held_words() const { return cells() / 32 + 1; }

  /// The ghosts of one member are numbered: the ring around each layer, and then whole layers.
  [[nodiscard]] GK_PORTABLE std::int64_t ghosts() const {
    return ring() * grid.layers() + (grid.is_volume() ? 2 * halo * across() * (grid.height + 2 * halo) : 0);
  }
  [[nodiscard]] GK_PORTABLE Cell ghost(std::int64_t number) const {
    const auto past = [this](std::int64_t depth, int side) {
      return static_cast<int>(depth < halo ? depth - halo : side + depth - halo);
    };
    if (number >= ring() * grid.layers()) {
      number -= ring() * grid.layers();
      const std::int64_t row = number / across();
      return {static_cast<int>(number % across()) - halo,
              static_cast<int>(row % (grid.height + 2 * halo)) - halo,
              past(row / (grid.height + 2 * halo), grid.depth)};
    }
    const auto z = static_cast<int>(grid.is_volume() ? number / ring() : 0);
    number -= z * ring();
    const std::int64_t in_rows = across() * 2 * halo;
    if (number < in_rows)
      return {static_cast<int>(number % across()) - halo, past(number / across(), grid.height), z};
    number -= in_rows;
    const std::int64_t y = grid.is_volume() ? number / 2 / kVolumeHalo : number / 2 / kHalo;
    return {past(number - y * 2 * halo, grid.width), static_cast<int>(y), z};
  }

 private:
  [[nodiscard]] GK_PORTABLE std::int64_t across() const { return std::int64_t{grid.width} + halo + halo; }
  [[nodiscard]] GK_PORTABLE std::int64_t ring() const { return (across() + grid.height) * 2 * halo; }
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
  const Edge* const deep = fold(ghost.z, grid.layers(), edges.front, edges.back);
  return {ghost, across != nullptr ? across : down != nullptr ? down : deep};
}

GK_PORTABLE bool is_ghost_held(const std::uint32_t* held, const Layout& layout, int member,
                               const Edges& edges, Cell ghost) {
  const GhostSource source = source_of(ghost, layout.grid, edges);
  return source.fixed != nullptr || is_set(held, layout.index(member, source.cell));
}

}  // namespace gridkiln::heat
