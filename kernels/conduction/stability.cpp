#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {
namespace {

constexpr double kNoLink = std::numeric_limits<double>::infinity();

/// The least resistance that a face of `area` may meet: on each edge, and last between two cells.
std::array<double, kMostSides + 1> least_resistances(const Problem& problem, double area) {
  std::array<double, kMostSides + 1> least{};
  least.back() = kNoLink;
  const auto lower = [&](int place, int surface) {
    least[place] = std::min(least[place], problem.surfaces[surface].resistance(area));
  };
  for (int side = 0; side < kMostSides; ++side) least[side] = problem.surfaces[side].resistance(area);
  for (const EdgePart<Area>& part : problem.parts) lower(part.side, part.surface);
  problem.for_each_filling([&](const Filling& filling) {
    if (const int* surface = std::get_if<int>(&filling)) lower(kMostSides, *surface);
  });
  return least;
}

// At the limit itself a chequered pattern would never fade.
constexpr double kStepMargin = 0.9;

/// A cube's step is that of a square with the same neighbours, so both are reckoned for a metre's depth.
double cubic_step(const Problem& problem, const Material& material, double best,
                  std::span<const double> least) {
  const double cell = problem.spacing.width(0, 0);
  const double resistance = 0.5 / material.conductivity[0];
  const double to_cell = 1 / (resistance + std::min(0.5 / best, least.back()));
  double stiffness = 0;
  for (int side = 0; side < 2 * problem.grid.dimensions(); side += 2) {
    const double to_first = 1 / (resistance + least[side]);
    const double to_last = 1 / (resistance + least[side + 1]);
    stiffness +=
        problem.grid[side / 2] == 1 ? to_first + to_last : to_cell + std::max({to_cell, to_first, to_last});
  }
  return stiffness > 0 ? kStepMargin * material.capacity * cell * cell / stiffness : kNoLink;
}

/// The most that a m³ of this conductivity exchanges along an axis, in W/K.
double greatest_stiffness(std::span<const Interval> intervals, double conductivity, double best, double first,
                          double last, double inner) {
  double greatest = 0;
  for (std::size_t at = 1; at + 1 < intervals.size(); ++at) {
    const auto link = [&](double face, const Interval& other, double edge) {
      const double beyond = other.width > 0 ? std::min(0.5 * other.width / best, inner) : edge;
      return face / (0.5 * intervals[at].width / conductivity + beyond);
    };
    const double both = link(intervals[at].face, intervals[at - 1], first) +
                        link(intervals[at + 1].face, intervals[at + 1], last);
    greatest = std::max(greatest, both / intervals[at].measure);
  }
  return greatest;
}

}  // namespace

double stable_step(const Problem& problem) {
  const bool is_cubic = problem.is_cubic();
  std::vector<Material> materials = problem.materials();
  for (Material& material : materials) {
    if (material.variation == kConstant) continue;
    for (double& conductivity : material.conductivity)
      conductivity *= problem.variations[material.variation].highest_conductivity;
  }
  const auto resistances = least_resistances(problem, is_cubic ? problem.spacing.width(0, 0) : 1);
  std::array<std::vector<Interval>, 3> intervals;
  for (int axis = 0; !is_cubic && axis < problem.grid.dimensions(); ++axis)
    intervals[axis] = intervals_of(problem.grid, problem.spacing, axis);
  const std::set<Material> different(materials.begin(), materials.end());
  std::map<int, std::array<double, 3>> best_by_variation;
  for (const Material& material : different) {
    std::array<double, 3>& best = best_by_variation[material.variation];
    for (int axis = 0; axis < 3; ++axis) best[axis] = std::max(best[axis], material.conductivity[axis]);
  }
  double step = kNoLink;
  for (const Material& material : different) {
    // A centre may conduct best while its face conducts worst. To a change of the centre's temperature, what
    // lies beyond that face then seems to conduct better by their ratio.
    const double highest =
        material.variation == kConstant ? 1 : problem.variations[material.variation].highest_conductivity;
    const double contrast = highest * highest;
    auto least = resistances;
    for (double& resistance : least) resistance /= contrast;
    std::array<double, 3> best{};
    for (const auto& [variation, theirs] : best_by_variation) {
      for (int axis = 0; axis < problem.grid.dimensions(); ++axis)
        best[axis] = std::max(best[axis], theirs[axis] * (variation == material.variation ? 1 : contrast));
    }
    double stiffness = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      stiffness += greatest_stiffness(intervals[axis], material.conductivity[axis], best[axis],
                                      least[2 * axis], least[2 * axis + 1], least.back());
    }
    if (is_cubic) step = std::min(step, cubic_step(problem, material, best[0], least));
    if (stiffness > 0) step = std::min(step, kStepMargin * material.capacity / stiffness);
  }
  return step;
}

}  // namespace gridkiln::conduction
