#pragma once

// The heat rules as the manual words them, one step at a time, and random problems to compare on.
// This shares no arithmetic with the product.
#include <cmath>
#include <vector>

#include "kernels/heat/problem.hpp"
#include "tests/support/dice.hpp"

namespace gridkiln::testing {

template <class Real>
struct PlainLoop {
  GridSize grid;
  heat::Problem problem;
  std::vector<Real> cells;
  std::int64_t state = 0;

  PlainLoop(GridSize size, heat::Problem rules, std::vector<Real> start)
      : grid(size), problem(std::move(rules)), cells(std::move(start)) {
    stamp();
  }

  [[nodiscard]] Real at(Cell cell) const { return cells[Box::of(grid).offset_of(cell)]; }

  [[nodiscard]] Real beside(Cell cell, int axis, int towards, const heat::Edge& edge) const {
    Cell other = cell;
    other[axis] += towards;
    if (other[axis] >= 0 && other[axis] < grid[axis]) return at(other);
    if (edge.kind == heat::EdgeKind::fixed) return static_cast<Real>(edge.temperature);
    other[axis] -= towards * grid[axis];
    return at(edge.kind == heat::EdgeKind::periodic ? other : cell);
  }

  [[nodiscard]] Real stepped(Cell cell) const {
    const heat::Edges& edges = problem.edges;
    const Real c = at(cell);
    Real around = (beside(cell, 1, -1, edges.top) + beside(cell, 1, 1, edges.bottom)) +
                  (beside(cell, 0, -1, edges.left) + beside(cell, 0, 1, edges.right));
    if (grid.is_volume()) around += beside(cell, 2, -1, edges.front) + beside(cell, 2, 1, edges.back);
    return std::fma(static_cast<Real>(problem.k), std::fma(Real(grid.is_volume() ? -6 : -4), c, around), c);
  }

  void step() {
    std::vector<Real> next;
    next.reserve(cells.size());
    for (int z = 0; z < grid.layers(); ++z) {
      for (int y = 0; y < grid.height; ++y) {
        for (int x = 0; x < grid.width; ++x) next.push_back(stepped({x, y, z}));
      }
    }
    cells.swap(next);
    ++state;
    stamp();
  }

  void stamp() {
    const Box all = Box::of(grid);
    for (const heat::Heater& heater : problem.heaters) {
      if (state < heater.from || state >= heater.until) continue;
      heater.region.for_each_cell(
          all, [&](Cell cell) { cells[all.offset_of(cell)] = static_cast<Real>(heater.temperature); });
    }
  }
};

inline heat::Heater random_heater(Dice& dice, GridSize grid, int steps) {
  heat::Heater heater;
  Box& box = heater.region.box;
  const int longest = dice.one_in(2) ? 3 : grid.width + grid.height + grid.depth;
  for (int axis = 0; axis < 3; ++axis) {
    const int from = dice.one_in(3) ? 0 : dice.between(0, grid[axis] - 1);
    box = box.with(axis, from, std::min(from + dice.between(1, longest), grid[axis]));
  }
  if (dice.one_in(2)) {
    std::vector<std::uint8_t> bits(RegionView::pitch(box) * (dice.one_in(2) ? box.height : box.rows()));
    for (std::uint8_t& byte : bits)
      byte = static_cast<std::uint8_t>(dice.between(0, 255) & dice.between(0, 255));
    heater.region.bitmap = std::make_shared<const std::vector<std::uint8_t>>(std::move(bits));
  }
  heater.temperature = dice.between(0, 4) == 0 ? 0 : dice.uniform(-40, 100);
  if (dice.between(0, 3) == 0) heater.from = dice.between(0, steps);
  if (dice.between(0, 3) == 0) heater.until = heater.from + dice.between(1, steps + 1);
  return heater;
}

inline heat::Problem random_problem(Dice& dice, GridSize grid, int steps, int probes) {
  heat::Problem problem;
  const double most = 0.5 / grid.dimensions();
  problem.k = dice.one_in(3) ? most : dice.uniform(0.01, most);
  const auto choose_pair = [&](heat::Edge& low, heat::Edge& high) {
    const bool periodic = dice.between(0, 2) == 0;
    for (heat::Edge* edge : {&low, &high}) {
      edge->kind = dice.between(0, 1) == 0 ? heat::EdgeKind::insulated : heat::EdgeKind::fixed;
      if (periodic) edge->kind = heat::EdgeKind::periodic;
      edge->temperature = dice.uniform(-10, 10);
    }
  };
  choose_pair(problem.edges.left, problem.edges.right);
  choose_pair(problem.edges.top, problem.edges.bottom);
  if (grid.is_volume()) choose_pair(problem.edges.front, problem.edges.back);
  for (int left = dice.between(0, 4); left > 0; --left)
    problem.heaters.push_back(random_heater(dice, grid, steps));
  for (int probe = 0; probe < probes; ++probe) {
    problem.probes.push_back({dice.between(0, grid.width - 1),
                              probe == 0 ? 0 : dice.between(0, grid.height - 1),
                              dice.between(0, grid.layers() - 1)});
  }
  return problem;
}

}  // namespace gridkiln::testing
