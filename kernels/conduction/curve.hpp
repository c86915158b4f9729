#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <vector>

namespace gridkiln::conduction {

/// A quantity over time, or over temperature: linear between its points, and level outside them. Copies share
/// the points.
class Curve {
 public:
  using Point = std::array<double, 2>;  // seconds, value

  explicit Curve(double constant = 0) : Curve(std::vector<Point>{{0, constant}}) {}

  /// At least one point, in strictly ascending times.
  explicit Curve(std::vector<Point> points)
      : points_(std::make_shared<const std::vector<Point>>(std::move(points))) {}

  [[nodiscard]] double at(double time) const;

  /// Exact, so that a pulse shorter than a step still brings its heat.
  [[nodiscard]] double mean(double from, double to) const;

  /// This and `factor` times another.
  [[nodiscard]] Curve plus(const Curve& other, double factor) const;

  [[nodiscard]] const std::vector<Point>& points() const { return *points_; }

  /// On a clock that reads 0 at `start`. What comes before that is left out.
  [[nodiscard]] Curve from(double start) const;

  /// The time of the first point after `time`; infinite if there is none.
  [[nodiscard]] double next_point(double time) const;

  /// The least and the greatest value from one time to another.
  [[nodiscard]] std::array<double, 2> range(double from = -HUGE_VAL, double to = HUGE_VAL) const;

  /// The greatest size of a value.
  [[nodiscard]] double peak() const;

 private:
  [[nodiscard]] std::vector<Point>::const_iterator first_after(double time) const;

  std::shared_ptr<const std::vector<Point>> points_;
};

}  // namespace gridkiln::conduction
