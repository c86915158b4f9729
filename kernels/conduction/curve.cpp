#include "kernels/conduction/curve.hpp"

#include <algorithm>
#include <cmath>

namespace gridkiln::conduction {
namespace {

double time_of(const Curve::Point& point) { return point[0]; }

}  // namespace

std::vector<Curve::Point>::const_iterator Curve::first_after(double time) const {
  return std::ranges::upper_bound(points(), time, {}, time_of);
}

double Curve::at(double time) const {
  const auto after = first_after(time);
  if (after == points().begin()) return points().front()[1];
  if (after == points().end()) return points().back()[1];
  const Point& before = after[-1];
  return before[1] + ((*after)[1] - before[1]) * ((time - before[0]) / ((*after)[0] - before[0]));
}

double Curve::mean(double from, double to) const {
  // Measured from the first value, so that a level stretch gives that value exactly.
  const double first = at(from);
  if (points().size() == 1 || to <= from) return first;
  double area = 0;
  Point reached{from, 0};
  const auto go_to = [&](double time, double value) {
    area += (time - reached[0]) * (reached[1] + (value - first)) / 2;
    reached = {time, value - first};
  };
  for (auto point = first_after(from); point != points().end() && (*point)[0] < to; ++point)
    go_to((*point)[0], (*point)[1]);
  go_to(to, at(to));
  return first + area / (to - from);
}

Curve Curve::plus(const Curve& other, double factor) const {
  std::vector<Point> sum;
  std::ranges::set_union(points(), other.points(), std::back_inserter(sum), {}, time_of, time_of);
  for (auto& [time, value] : sum) value = at(time) + factor * other.at(time);
  return Curve(std::move(sum));
}

Curve Curve::from(double start) const {
  if (start == 0) return *this;
  std::vector<Point> later{{0, at(start)}};
  for (auto point = first_after(start); point != points().end(); ++point) {
    if ((*point)[0] - start > later.back()[0]) later.push_back({(*point)[0] - start, (*point)[1]});
  }
  return Curve(std::move(later));
}

double Curve::next_point(double time) const {
  const auto after = first_after(time);
  return after != points().end() ? (*after)[0] : HUGE_VAL;
}

std::array<double, 2> Curve::range(double from, double to) const {
  std::array found{std::min(at(from), at(to)), std::max(at(from), at(to))};
  for (auto point = first_after(from); point != points().end() && (*point)[0] < to; ++point)
    found = {std::min(found[0], (*point)[1]), std::max(found[1], (*point)[1])};
  return found;
}

double Curve::peak() const {
  const auto [least, most] = range();
  return std::max(-least, most);
}

}  // namespace gridkiln::conduction
