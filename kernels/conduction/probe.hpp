#pragma once

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

/// Gives the temperature at a point, from the quarter cell that holds it. That is bilinear between the
/// cell's centre, two faces and a corner. A face or a corner has the conductivity-weighted mean of the cells
/// that touch it, and a surface follows its edge's condition.
class Probe {
 public:
  Probe(const Body& body, Position position);

  /// In the layout: the cell, its neighbours across the nearer faces in x and in y, and the diagonal one.
  [[nodiscard]] const std::array<int, 4>& cells() const { return cells_; }

  /// `field` has the values at cells().
  [[nodiscard]] double temperature(const double* field, const double* values) const;

  /// `grid` has the grid's cells alone, row after row.
  [[nodiscard]] double temperature_in(const Layout& layout, const double* grid, const double* values) const;

 private:
  std::array<int, 4> cells_{};
  std::array<Kind, 4> kinds_;
  bool x_is_edge_;
  bool y_is_edge_;
  double towards_x_;  // 0 at the centre, and 1 on the face
  double towards_y_;
};

}  // namespace gridkiln::conduction
