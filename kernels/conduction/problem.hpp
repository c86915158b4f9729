#pragma once

// A body of real materials, in SI units. A plane section is a metre deep.
#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "kernels/conduction/law.hpp"
#include "kernels/grid/lazy_region.hpp"

namespace gridkiln::conduction {

constexpr int kUnnamed = -1;
constexpr int kConstant = -1;

struct Material {
  std::array<double, 3> conductivity = {};  // W/(m K), by axis
  double capacity = 0;                      // J/(m³ K); unused in a steady problem
  int number = 0;                           // the caller's, for pictures and files
  int group = kUnnamed;                     // the cells of a group are measured together
  int variation = kConstant;                // in the problem's list; then the properties are its units
  auto operator<=>(const Material&) const = default;
};

enum class ConditionKind : std::uint8_t { insulated, temperature, flux, convection };

/// Of a surface with radiation, or with a coefficient that changes in time.
struct Surroundings {
  Curve h{};
  Curve flux{};
  Curve emissivity{};
  Curve radiant_ambient{};
};

/// What holds on a surface: an edge, a part of one, or the faces of solid that touch a region of air.
struct Condition {
  ConditionKind kind = ConditionKind::insulated;
  Curve value{};             // the temperature, the inward flux or the ambient temperature
  double h = 0;              // W/(m² K)
  bool is_measured = false;  // its faces' temperatures are wanted
  Curve from_flux{};         // the part of an ambient that stands for a flux beside the convection
  std::optional<Surroundings> surroundings = std::nullopt;  // for convection, in place of those two

  [[nodiscard]] bool radiates() const { return surroundings && surroundings->emissivity.peak() > 0; }

  [[nodiscard]] bool fixes_temperature() const {
    return kind == ConditionKind::temperature || kind == ConditionKind::convection;
  }

  /// From a face to the condition's temperature, in K/W: the least at any time and temperature.
  [[nodiscard]] double resistance(double area) const {
    if (!fixes_temperature()) return std::numeric_limits<double>::infinity();
    if (kind == ConditionKind::temperature || radiates()) return 0;
    return 1 / ((surroundings ? surroundings->h.peak() : h) * area);
  }
};

/// In cells from the first corner, so that the first centre is 0.5 along each axis.
using Position = std::array<double, 3>;

/// Where a region, a part or a heater lies.
struct Area {
  LazyRegion cells;
  /// Of a region with several fillings, which covers the grid: for each cell 0, or its filling's number
  /// from 1.
  LabelSource labels = nullptr;
  /// Of a curved or slanting shape: how much of a face of its staircase counts for its true area.
  std::function<double(Cell cell, int side)> share = nullptr;
};

/// Solid, or the number of a surface.
using Filling = std::variant<Material, int>;

// `Place` is an Area, or whatever one will be made from.

template <class Place>
struct FilledRegion {
  Place place;
  std::vector<Filling> fillings;
};

template <class Place>
struct EdgePart {
  Place place;
  Side side = kLeft;
  int surface = 0;
};

enum class HeaterKind : std::uint8_t {
  temperature,
  power_density,  // W/m³
  power           // W, which the free cells share by volume, and add to what else they get
};

template <class Place>
struct Heater {
  Place place;
  HeaterKind kind = HeaterKind::temperature;
  Curve value{};
  int group = kUnnamed;
};

/// A heater whose power falls off as a Gaussian around a point that may move, and adds to all else.
struct Beam {
  std::array<double, 3> sigma = {};                      // m; with 0, one layer of cells gets it all
  std::array<Curve, 3> path{Curve(), Curve(), Curve()};  // m, from the first corner; with the same times
  Curve power{};                                         // W
  int group = kUnnamed;
};

/// The cells' sizes, in metres.
struct Spacing {
  std::array<std::vector<double>, 3> widths;  // by axis; one, if all are equal
  std::optional<double> inner_radius =
      std::nullopt;  // if x is a radius, and y the axis of a body of revolution

  static Spacing cubic(double cell) { return {{{{cell}, {cell}, {cell}}}}; }
  [[nodiscard]] double width(int axis, int index) const {
    return widths[axis][widths[axis].size() > 1 ? index : 0];
  }
};

/// Where regions overlap, or parts, or heaters, the later one wins.
template <class Place>
struct BasicProblem {
  GridSize grid;
  Spacing spacing;
  Filling filling;  // wherever no region lies
  std::vector<FilledRegion<Place>> regions = {};
  std::vector<Heater<Place>> heaters = {};
  std::vector<Condition> surfaces = std::vector<Condition>(kMostSides);  // first those of the edges, by Side
  std::vector<EdgePart<Place>> parts = {};
  std::vector<Position> probes = {};
  bool is_steady = false;
  std::vector<Variation> variations = {};
  std::vector<Beam> beams = {};
  double kelvins_at_zero = 0;

  /// Whether it needs more than the linear steps and solver offer.
  [[nodiscard]] bool is_nonlinear() const {
    return !variations.empty() || !beams.empty() ||
           std::ranges::any_of(surfaces, [](const Condition& one) { return one.surroundings.has_value(); });
  }

  /// Calls `visit` with each material, and with the number of each surface that fills cells.
  template <class Visit>
  void for_each_filling(Visit visit) const {
    visit(filling);
    for (const FilledRegion<Place>& region : regions) {
      for (const Filling& one : region.fillings) visit(one);
    }
  }

  [[nodiscard]] std::vector<Material> materials() const {
    std::vector<Material> all;
    for_each_filling([&](const Filling& one) {
      if (const auto* material = std::get_if<Material>(&one)) all.push_back(*material);
    });
    return all;
  }

  [[nodiscard]] bool has_holes() const {
    bool found = false;
    for_each_filling([&](const Filling& one) { found |= std::holds_alternative<int>(one); });
    return found;
  }

  /// Whether the cells are equal squares or cubes, and conduct alike in every direction.
  [[nodiscard]] bool is_cubic() const {
    bool alike = !spacing.inner_radius && spacing.widths[0].size() == 1;
    for (int axis = 1; axis < grid.dimensions(); ++axis) {
      alike &= spacing.widths[axis] == spacing.widths[0];
      for (const Material& material : materials())
        alike &= material.conductivity[axis] == material.conductivity[0];
    }
    return alike;
  }

  /// The same with `make(place)` for each place.
  template <class Make>
  [[nodiscard]] BasicProblem<Area> with_areas(Make make) const {
    BasicProblem<Area> cut{grid, spacing, filling,   {},         {},    surfaces,
                           {},   probes,  is_steady, variations, beams, kelvins_at_zero};
    for (const auto& [place, fillings] : regions) cut.regions.push_back({make(place), fillings});
    for (const auto& [place, kind, value, group] : heaters)
      cut.heaters.push_back({make(place), kind, value, group});
    for (const auto& [place, side, surface] : parts) cut.parts.push_back({make(place), side, surface});
    return cut;
  }
};

using Problem = BasicProblem<Area>;

/// A mistake that only the cells show. `index` counts in the problem's list of that name.
struct BadGeometry : std::runtime_error {
  enum class List : std::uint8_t { none, heaters, parts, probes };
  BadGeometry(List in, std::size_t at, const std::string& cause)
      : std::runtime_error(cause), list(in), index(at) {}
  List list;
  std::size_t index;
};

enum class Method : std::uint8_t { explicit_steps, implicit_steps, steady };

struct SolverLimits {
  double tolerance = 0;
  std::int64_t iterations = 0;  // of one solve
};

/// In seconds. `length` is `to - from` but for rounding, and is the same for steps meant to be equal.
struct Step {
  double from = 0;
  double to = 0;
  double length = 0;
  bool is_sampled = false;  // at its start
};

/// A device numbers its cells with ints, ghosts included; and so the solver's links between them.
constexpr std::int64_t kMostCells = 2'000'000'000;
inline std::int64_t most_solved_cells(GridSize grid) {
  return grid.is_volume() ? 350'000'000 : kMostCells / 4;
}

/// In seconds, an explicit step that makes every new temperature a weighted mean of old ones, wherever the
/// regions lie and whatever the temperatures are. Infinite if no heat can be conducted. The areas are not
/// looked at.
double stable_step(const Problem& problem);

}  // namespace gridkiln::conduction
