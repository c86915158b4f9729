#pragma once

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

/// The cells that meet at one corner of a solid cell. A set of axes, a bit each, names one of them, and also
/// the point half a cell from the first one's centre along those axes: a face's centre, an edge's or the
/// corner.
class Corner {
 public:
  /// `upper` has the axes along which it is at the cell's upper end. It has no more need of `map`.
  Corner(const Body& body, const CellMap& map, int index, unsigned upper);

  /// In the layout; four in two dimensions.
  [[nodiscard]] std::span<const int> cells() const { return std::span(cells_).first(count_); }

  /// A point has the conductivity-weighted mean of the cells that touch it, and a surface follows its
  /// condition. `field` has the values at cells().
  [[nodiscard]] double temperature(unsigned axes, const double* field, const double* values) const;

  /// The values at cells(), of which `field` must have the solid ones.
  [[nodiscard]] std::array<double, 8> gather(Cell cell, BoxView<const double> field) const;

 private:
  struct Weighted;
  [[nodiscard]] Weighted from(unsigned cell, unsigned axes, const double* field, const double* values) const;
  [[nodiscard]] double on_surface(unsigned cell, int axis, double inside, const double* values) const;
  [[nodiscard]] Touch touch(unsigned cell, int axis) const;
  [[nodiscard]] const Kind& kind(unsigned cell) const { return body_->kind_by(codes_[cell]); }
  [[nodiscard]] bool is_solid(unsigned cell) const { return (solid_ >> cell & 1U) != 0; }

  const Body* body_;
  unsigned upper_;
  unsigned count_;
  std::array<int, 8> cells_{};
  std::array<Code, 8> codes_{};
  unsigned solid_ = 0;
  bool is_convex_ = true;  // the solid ones form a box
};

/// Gives the temperature at a point, from the eighth or quarter of a cell that holds it. That is linear
/// between the cell's centre, faces, edges and corner.
class Probe {
 public:
  /// `cell` is the solid one that serves the point.
  Probe(const Body& body, const CellMap& map, Cell cell, Position position);

  [[nodiscard]] std::span<const int> cells() const { return corner_.cells(); }
  [[nodiscard]] Cell cell() const { return cell_; }

  /// `field` has the values at cells().
  [[nodiscard]] double temperature(const double* field, const double* values) const;
  /// `field` has the probe's cell and those around it.
  [[nodiscard]] double temperature_in(BoxView<const double> field, const double* values) const {
    return temperature(corner_.gather(cell_, field).data(), values);
  }

 private:
  Cell cell_;
  Corner corner_;
  std::array<double, 3> towards_{};  // 0 at the centre, and 1 on the face
};

/// Throws BadGeometry if a point lies in no solid cell.
std::vector<Probe> place_probes(const Body& body, std::span<const Position> positions);

}  // namespace gridkiln::conduction
