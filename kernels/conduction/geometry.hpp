#pragma once

// What the shapes of the cells make of their materials. A geometry gives the view `at` one cell, which knows
// the conductances of its faces. Faces are numbered by Side.
#include <cstdint>

#include "kernels/grid/box.hpp"

namespace gridkiln::conduction {

enum class Role : std::uint8_t {
  free,    // its temperature is computed; its source is the power that it gets
  fixed,   // a held cell, or one beyond a surface; its source is its temperature
  inflow,  // beyond a flux or an insulated surface; its source is the flow through a face
};

/// What the cells of one material and one heater share, or those beyond one surface. With CubicCells the
/// values and sources are those of a cell or a face, and with GradedCells those of a m³ or a m².
struct Kind {
  double conductance = 0;       // to a cubic cell of the same kind
  double resistance = 0;        // of a surface; or of a cubic cell, from its centre to a face
  double capacity = 0;          // of heat
  double inverse_capacity = 0;  // 1 / capacity
  int source = 0;               // an index into the values of a moment; source 0 is always 0
  Role role = Role::free;
  std::int16_t surface = -1;    // its number, unless the cell is solid
  double share = 1;             // of a face's area that a surface really has
  double conductivity[3] = {};  // by axis
  double half_resistivity[3] = {};

  [[nodiscard]] GK_PORTABLE bool is_solid() const { return surface < 0; }
};

/// By Side.
struct Neighbours {
  double values[kMostSides];
  [[nodiscard]] GK_PORTABLE double rise(int axis, double own) const {
    return (values[2 * axis] - own) + (values[2 * axis + 1] - own);
  }
};

/// Equal squares or cubes, of materials that conduct alike in every direction.
template <int Dimensions>
struct CubicCells {
  static constexpr bool kIsCubic = true;
  static constexpr int kDimensions = Dimensions;
  [[nodiscard]] static GK_PORTABLE bool is_volume() { return Dimensions == 3; }
  [[nodiscard]] static GK_PORTABLE CubicCells at(int /*index*/, int /*pitch*/, int /*layer*/) { return {}; }

  /// The view at a cell further along an axis.
  [[nodiscard]] static GK_PORTABLE CubicCells moved(int /*axis*/, int /*cells*/) { return {}; }

  /// The harmonic mean, for two materials.
  [[nodiscard]] static GK_PORTABLE double link(const Kind& cell, const Kind& neighbour, int /*side*/) {
    if (cell.resistance == neighbour.resistance) return cell.conductance;
    return neighbour.role == Role::inflow ? 0 : 1 / (cell.resistance + neighbour.resistance);
  }
  /// From a face to the cell's centre, or to that of the solid beyond.
  [[nodiscard]] static GK_PORTABLE double half_link(const Kind& kind, int /*side*/, bool /*is_beyond*/) {
    return 2 * kind.conductance;
  }
  [[nodiscard]] static GK_PORTABLE double area(int /*side*/) { return 1; }
  [[nodiscard]] static GK_PORTABLE double volume() { return 1; }

  /// From neighbours of its own kind.
  [[nodiscard]] static GK_PORTABLE double plain_flow(const Kind& kind, double own, const Neighbours& near) {
    const double in_plane = near.rise(0, own) + near.rise(1, own);
    return kind.conductance * (is_volume() ? in_plane + near.rise(2, own) : in_plane);
  }
};

/// The cells at one place along an axis.
struct Interval {
  double width = 0;    // 0 for ghosts
  double measure = 0;  // its factor in a volume: the width, or along a radius the area of the ring
  double face = 0;     // its lower face's factor in an area: 1, or along a radius the circumference
  double reach = 0;    // that over the distance from the centre before
};

/// Any other cells: graded, oblong, rings, or of materials that conduct by direction.
struct GradedCells {
  static constexpr bool kIsCubic = false;
  const Interval* intervals[3];  // of the ghosts too; in two dimensions z has one, of measure 1
  bool has_depth;

  [[nodiscard]] GK_PORTABLE bool is_volume() const { return has_depth; }
  [[nodiscard]] GK_PORTABLE GradedCells at(int index, int pitch, int layer) const {
    const int z = index / layer;
    const int y = (index - z * layer) / pitch;
    return {{intervals[0] + (index - z * layer - y * pitch), intervals[1] + y, intervals[2] + z}, has_depth};
  }

  [[nodiscard]] GK_PORTABLE GradedCells moved(int axis, int cells) const {
    GradedCells there = *this;
    there.intervals[axis] += cells;
    return there;
  }

  [[nodiscard]] GK_PORTABLE double link(const Kind& cell, const Kind& neighbour, int side) const {
    const int axis = side / 2;
    const Interval* own = intervals[axis];
    return area(side) / ((cell.half_resistivity[axis] * own->width +
                          neighbour.half_resistivity[axis] * own[side % 2 == 0 ? -1 : 1].width) +
                         neighbour.resistance);
  }
  [[nodiscard]] GK_PORTABLE double half_link(const Kind& kind, int side, bool is_beyond) const {
    const int step = is_beyond ? 2 * (side % 2) - 1 : 0;
    return area(side) / (kind.half_resistivity[side / 2] * intervals[side / 2][step].width);
  }
  [[nodiscard]] GK_PORTABLE double area(int side) const {
    return intervals[side / 2][side % 2].face * across(side / 2);
  }
  [[nodiscard]] GK_PORTABLE double volume() const { return intervals[0]->measure * across(0); }

  [[nodiscard]] GK_PORTABLE double plain_flow(const Kind& kind, double own, const Neighbours& near) const {
    const auto along = [&](int axis) {
      return kind.conductivity[axis] * across(axis) *
             (intervals[axis][0].reach * (near.values[2 * axis] - own) +
              intervals[axis][1].reach * (near.values[2 * axis + 1] - own));
    };
    return has_depth ? along(0) + along(1) + along(2) : along(0) + along(1);
  }

 private:
  [[nodiscard]] GK_PORTABLE double across(int axis) const {
    return intervals[axis == 0 ? 1 : 0]->measure * intervals[axis == 2 ? 1 : 2]->measure;
  }
};

}  // namespace gridkiln::conduction
