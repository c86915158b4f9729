#include "kernels/conduction/curve.hpp"

#include <algorithm>

namespace gridkiln::conduction {
namespace {

double time_of(const Curve::Point& point) { return point[0]; }

}  // namespace

std::vector<Curve::Point>::const_iterator Curve::first_after(double time) const {
  return std::ranges::upper_bound(points_, time, {}, time_of);
}

double Curve::at(double time) const {
  const auto after = first_after(time);
  if (after == points_.begin()) return points_.front()[1];
  if (after == points_.end()) return points_.back()[1];
  const Point& before = after[-1];
  return before[1] + ((*after)[1] - before[1]) * ((time - before[0]) / ((*after)[0] - before[0]));
}

double Curve::mean(double from, double to) const {
  // Measured from the first value, so that a level stretch gives that value exactly.
  const double first = at(from);
  if (points_.size() == 1 || to <= from) return first;
  double area = 0;
  Point reached{from, 0};
  const auto go_to = [&](double time, double value) {
    area += (time - reached[0]) * (reached[1] + (value - first)) / 2;
    reached = {time, value - first};
  };
  for (auto point = first_after(from); point != points_.end() && (*point)[0] < to; ++point)
    go_to((*point)[0], (*point)[1]);
  go_to(to, at(to));
  return first + area / (to - from);
}

Curve Curve::plus(const Curve& other, double factor) const {
  std::vector<Point> points;
  std::ranges::set_union(points_, other.points_, std::back_inserter(points), {}, time_of, time_of);
  for (auto& [time, value] : points) value = at(time) + factor * other.at(time);
  return Curve(std::move(points));
}

}  // namespace gridkiln::conduction
