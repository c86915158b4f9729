#pragma once

#include <array>
#include <vector>

namespace gridkiln::conduction {

/// A quantity over time: linear between its points, and level outside them.
class Curve {
 public:
  using Point = std::array<double, 2>;  // seconds, value

  explicit Curve(double constant = 0) : points_{{0, constant}} {}

  /// At least one point, in strictly ascending times.
  explicit Curve(std::vector<Point> points) : points_(std::move(points)) {}

  [[nodiscard]] double at(double time) const;

  /// Exact, so that a pulse shorter than a step still brings its heat.
  [[nodiscard]] double mean(double from, double to) const;

  /// This and `factor` times another.
  [[nodiscard]] Curve plus(const Curve& other, double factor) const;

  [[nodiscard]] const std::vector<Point>& points() const { return points_; }

 private:
  [[nodiscard]] std::vector<Point>::const_iterator first_after(double time) const;

  std::vector<Point> points_;
};

}  // namespace gridkiln::conduction
