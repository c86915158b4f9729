#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/math/portable.hpp"

namespace gridkiln {

struct GridSize {
  int width = 0;
  int height = 0;
  [[nodiscard]] GK_PORTABLE std::int64_t cells() const { return std::int64_t{width} * height; }
  bool operator==(const GridSize&) const = default;
};

/// "64 by 48".
inline std::string size_text(GridSize size) {
  return std::to_string(size.width) + " by " + std::to_string(size.height);
}

struct Cell {
  int x = 0;
  int y = 0;
};

/// A half-open rectangle of cells.
struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  /// A bitmap over a box has one bit a cell, lowest first, and starts each row on a new byte.
  [[nodiscard]] GK_PORTABLE std::size_t bitmap_pitch() const {
    return (static_cast<std::size_t>(width) + 7) / 8;
  }

  /// Whether `bitmap` has the cell at an offset from the corner. A null bitmap has every cell.
  [[nodiscard]] GK_PORTABLE bool has(const std::uint8_t* bitmap, int column, int row) const {
    return bitmap == nullptr || (bitmap[row * bitmap_pitch() + column / 8] >> column % 8 & 1) != 0;
  }

  void add(std::uint8_t* bitmap, int column, int row) const {
    bitmap[row * bitmap_pitch() + column / 8] |= 1U << column % 8;
  }
};

/// A set of cells inside a grid: a whole box, or those of its cells that a bitmap names.
struct Region {
  Box box;
  std::shared_ptr<const std::vector<std::uint8_t>> bitmap;

  [[nodiscard]] const std::uint8_t* bits() const { return bitmap ? bitmap->data() : nullptr; }

  template <class Visit>
  void for_each_cell_of_row(int row, Visit visit) const {
    const std::uint8_t* const cells = bits();
    for (int column = 0; column < box.width; ++column) {
      if (box.has(cells, column, row)) visit(box.x + column, box.y + row);
    }
  }
};

}  // namespace gridkiln
