#pragma once

// A plate of real materials, a metre deep, in SI units.
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "kernels/conduction/curve.hpp"
#include "kernels/grid/region.hpp"

namespace gridkiln::conduction {

struct Material {
  double conductivity = 0;  // W/(m K)
  double capacity = 0;      // J/(m³ K); unused in a steady problem
  auto operator<=>(const Material&) const = default;
};

enum class EdgeKind : std::uint8_t { insulated, temperature, flux, convection };

struct Edge {
  EdgeKind kind = EdgeKind::insulated;
  Curve value{};  // the temperature, the inward flux or the ambient temperature
  double h = 0;   // W/(m² K)

  [[nodiscard]] bool fixes_temperature() const {
    return kind == EdgeKind::temperature || kind == EdgeKind::convection;
  }

  /// From a cell's outer face to the edge's temperature, in m K/W.
  [[nodiscard]] double resistance(double cell) const {
    if (!fixes_temperature()) return std::numeric_limits<double>::infinity();
    return kind == EdgeKind::convection ? 1 / (h * cell) : 0;
  }
};

enum Side : std::uint8_t { kLeft, kRight, kTop, kBottom };

/// `Area` says which cells: a Region, or whatever one will be made from.
template <class Area>
struct MaterialRegion {
  Area area;
  Material material;
};

template <class Area>
struct Heater {
  Area area;
  bool is_held = false;
  Curve value{};  // the temperature if held, and otherwise W/m³
};

/// In cells from the top-left corner, so that the first centre is (0.5, 0.5).
struct Position {
  double x = 0;
  double y = 0;
};

/// Where regions overlap, or heaters, the later one wins.
template <class Area>
struct Plate {
  GridSize grid;
  double cell = 0;  // m
  Material material;
  std::vector<MaterialRegion<Area>> material_regions = {};
  std::vector<Heater<Area>> heaters = {};
  std::array<Edge, 4> edges = {};  // by Side
  std::vector<Position> probes = {};
};

using Problem = Plate<Region>;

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

/// Cells are numbered with ints, a ring of ghost cells included; and so are the solver's links between them.
constexpr std::int64_t kMostCells = 2'000'000'000;
constexpr std::int64_t kMostSolvedCells = kMostCells / 4;

/// In seconds, an explicit step that makes every new temperature a weighted mean of old ones, wherever the
/// materials lie. Infinite if no heat can be conducted.
double stable_step(GridSize grid, double cell, std::span<const Material> materials,
                   const std::array<Edge, 4>& edges);

}  // namespace gridkiln::conduction
