#pragma once

// Grids of two or three dimensions. Axes are numbered x, y, z; cells lie row after row, and layer after
// layer.
#include <cstdint>
#include <optional>
#include <string>

#include "kernels/math/portable.hpp"

namespace gridkiln {

/// The two ends of axis `a` are the sides 2a and 2a + 1.
enum Side : std::uint8_t { kLeft, kRight, kTop, kBottom, kFront, kBack };
constexpr int kMostSides = 6;

struct Cell {
  int x = 0;
  int y = 0;
  int z = 0;
  GK_PORTABLE int& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  GK_PORTABLE int operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

struct GridSize {
  int width = 0;
  int height = 0;
  int depth = 0;  // 0 in two dimensions

  [[nodiscard]] GK_PORTABLE bool is_volume() const { return depth > 0; }
  [[nodiscard]] GK_PORTABLE int dimensions() const { return is_volume() ? 3 : 2; }
  [[nodiscard]] GK_PORTABLE int layers() const { return is_volume() ? depth : 1; }
  [[nodiscard]] GK_PORTABLE std::int64_t cells() const { return std::int64_t{width} * height * layers(); }
  GK_PORTABLE int operator[](int axis) const { return axis == 0 ? width : axis == 1 ? height : layers(); }
  bool operator==(const GridSize&) const = default;
};

/// "64 by 48", or "64 by 48 by 32".
inline std::string size_text(GridSize size) {
  return std::to_string(size.width) + " by " + std::to_string(size.height) +
         (size.is_volume() ? " by " + std::to_string(size.depth) : "");
}

/// "x 3, y 4", and in a volume ", z 5".
inline std::string cell_text(Cell cell, GridSize grid) {
  return "x " + std::to_string(cell.x) + ", y " + std::to_string(cell.y) +
         (grid.is_volume() ? ", z " + std::to_string(cell.z) : "");
}

/// A half-open block of cells, which is one layer unless it says otherwise.
struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  int z = 0;
  int depth = 1;

  static Box of(GridSize grid) { return {0, 0, grid.width, grid.height, 0, grid.layers()}; }
  static Box of(Cell cell) { return {cell.x, cell.y, 1, 1, cell.z, 1}; }

  [[nodiscard]] int begin(int axis) const { return Cell{x, y, z}[axis]; }
  [[nodiscard]] int end(int axis) const { return begin(axis) + Cell{width, height, depth}[axis]; }
  /// The same with another range along one axis.
  [[nodiscard]] Box with(int axis, int from, int to) const {
    Box box = *this;
    (axis == 0 ? box.x : axis == 1 ? box.y : box.z) = from;
    (axis == 0 ? box.width : axis == 1 ? box.height : box.depth) = to - from;
    return box;
  }

  [[nodiscard]] GK_PORTABLE std::int64_t rows() const { return std::int64_t{height} * depth; }
  [[nodiscard]] GK_PORTABLE std::int64_t cells() const { return rows() * width; }
  [[nodiscard]] GK_PORTABLE Cell start_of_row(std::int64_t row) const {
    return {x, y + static_cast<int>(row % height), z + static_cast<int>(row / height)};
  }
  /// Among the box's own cells.
  [[nodiscard]] std::int64_t offset_of(Cell cell) const {
    return (std::int64_t{cell.z - z} * height + (cell.y - y)) * width + (cell.x - x);
  }
  [[nodiscard]] bool has(Cell cell) const {
    return cell.x >= x && cell.x < end(0) && cell.y >= y && cell.y < end(1) && cell.z >= z && cell.z < end(2);
  }
  bool operator==(const Box&) const = default;
};

/// Nothing if they share no cell.
inline std::optional<Box> overlap(Box box, const Box& other) {
  for (int axis = 0; axis < 3; ++axis) {
    const int from = larger(box.begin(axis), other.begin(axis));
    const int to = smaller(box.end(axis), other.end(axis));
    if (to <= from) return std::nullopt;
    box = box.with(axis, from, to);
  }
  return box;
}

/// The cells of a box, packed.
template <class T>
struct BoxView {
  Box box;
  T* cells = nullptr;
  T& operator[](Cell cell) const { return cells[box.offset_of(cell)]; }
};

}  // namespace gridkiln
