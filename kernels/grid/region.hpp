#pragma once

#include <memory>
#include <vector>

#include "kernels/device/parallel.hpp"
#include "kernels/grid/box.hpp"

namespace gridkiln {

/// Calls `visit(first cell)` for each row of a box, in no fixed order.
template <class Visit>
void for_each_row(const Box& box, const Visit& visit) {
  parallel_ranges(box.rows(), row_grain(box.width), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row) visit(box.start_of_row(row));
  });
}

/// What a kernel sees of a Region. Its bitmap has one bit a cell, lowest first, and starts each row on a new
/// byte. A bitmap of one layer serves them all.
struct RegionView {
  Box box;
  const std::uint8_t* bitmap = nullptr;  // without one, it has every cell of the box
  bool is_prism = false;

  static GK_PORTABLE std::size_t pitch(const Box& box) {
    return (static_cast<std::size_t>(box.width) + 7) / 8;
  }

  /// The cell must be in the box.
  [[nodiscard]] GK_PORTABLE bool has(Cell cell) const {
    const std::int64_t row = (is_prism ? 0 : std::int64_t{cell.z - box.z} * box.height) + (cell.y - box.y);
    const int column = cell.x - box.x;
    return bitmap == nullptr || (bitmap[row * pitch(box) + column / 8] >> column % 8 & 1) != 0;
  }
};

/// A set of cells inside a grid.
struct Region {
  Box box;
  std::shared_ptr<const std::vector<std::uint8_t>> bitmap = nullptr;

  /// `fill(first cell, add)` is called for each row, in no fixed order, and calls `add(x)` for its cells. For
  /// a prism, only the first layer is asked for.
  template <class Fill>
  static Region drawn(const Box& box, bool is_prism, const Fill& fill) {
    const Box asked = is_prism ? box.with(2, box.z, box.z + 1) : box;
    std::vector<std::uint8_t> bits(RegionView::pitch(box) * asked.rows());
    for_each_row(asked, [&](Cell first) {
      std::uint8_t* row = &bits[asked.offset_of(first) / box.width * RegionView::pitch(box)];
      fill(first, [&](int x) { row[(x - box.x) / 8] |= 1U << (x - box.x) % 8; });
    });
    return {box, std::make_shared<const std::vector<std::uint8_t>>(std::move(bits))};
  }

  [[nodiscard]] RegionView view() const {
    return {box, bitmap ? bitmap->data() : nullptr,
            bitmap && bitmap->size() == RegionView::pitch(box) * box.height};
  }

  /// Calls `visit(cell)` for those within a box. A row's are visited in order, and the rows in no fixed one.
  template <class Visit>
  void for_each_cell(const Box& within, const Visit& visit) const {
    const std::optional<Box> part = overlap(box, within);
    if (!part) return;
    for_each_row(*part, [&, cells = view()](Cell cell) {
      for (const int end = part->end(0); cell.x < end; ++cell.x) {
        if (cells.has(cell)) visit(cell);
      }
    });
  }
};

}  // namespace gridkiln
