#include "kernels/heat/simulation.hpp"

#include <cstring>
#include <numbers>
#include <numeric>

#include "kernels/device/parallel.hpp"
#include "tests/kernels/heat/plain_loop.hpp"
#include "tests/support/devices.hpp"

using namespace gridkiln;
using namespace gridkiln::heat;
using namespace gridkiln::testing;

namespace {

template <class Real>
bool same_bits(const std::vector<Real>& a, const std::vector<Real>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(Real)) == 0);
}

template <class Real>
std::vector<Real> after(std::int64_t steps, Device device, GridSize grid, const Problem& problem,
                        std::vector<Real> cells, GpuOverrides overrides = {}) {
  Simulation<Real> simulation(device, grid, {problem}, overrides);
  simulation.cells(0).write({Box::of(grid), cells.data()});
  simulation.start(0);
  simulation.advance(steps);
  simulation.cells(0).read({Box::of(grid), cells.data()});
  return cells;
}

template <class Real>
std::vector<Real> random_cells(Dice& dice, GridSize grid, double scale = 1) {
  std::vector<Real> cells(grid.cells());
  for (Real& cell : cells) cell = static_cast<Real>(dice.uniform(-scale, scale));
  return cells;
}

/// A random batch, advanced in random legs with random probe readings.
template <class Real>
void compare_with_plain_loop(Device device, Dice& dice, GridSize grid, GpuOverrides overrides) {
  const int steps = dice.between(0, grid.is_volume() ? 23 : 70);
  std::vector<Problem> problems;
  std::vector<PlainLoop<Real>> loops;
  for (int member = dice.between(1, 3); member > 0; --member)
    problems.push_back(random_problem(dice, grid, steps, 2));
  Simulation<Real> simulation(device, grid, problems, overrides);
  for (const Problem& problem : problems) {
    const std::vector<Real> start = random_cells<Real>(dice, grid);
    simulation.cells(static_cast<int>(loops.size())).write({Box::of(grid), start.data()});
    loops.emplace_back(grid, problem, start);
  }
  simulation.start(0);
  const int every = dice.one_in(2) ? 1000 : dice.between(1, 9);
  do {
    const int target = std::min(steps, static_cast<int>(simulation.state()) + dice.between(1, 90));
    std::vector<std::int64_t> sampled;
    std::vector<Real> expected;
    for (std::int64_t state = simulation.state(); state < target; ++state) {
      if (state % every == 0) sampled.push_back(state);
      for (PlainLoop<Real>& loop : loops) {
        for (const Cell probe : state % every == 0 ? loop.problem.probes : std::vector<Cell>{})
          expected.push_back(loop.at(probe));
        loop.step();
      }
    }
    REQUIRE(same_bits(simulation.advance(target, sampled), expected));
    std::vector<Real> cells(grid.cells());
    for (int member = 0; member < std::ssize(loops); ++member) {
      simulation.cells(member).read({Box::of(grid), cells.data()});
      REQUIRE(same_bits(cells, loops[member].cells));
    }
  } while (simulation.state() < steps);
}

}  // namespace

TEST_ON_BOTH_DEVICES("random sizes, edges, heaters and schedules give the bits of the plain loop") {
  const std::vector<GridSize> awkward{{1, 1},     {1, 7},    {7, 1},   {50, 50},
                                      {1025, 33}, {597, 43}, {9, 700}, {2100, 19}};
  for (int seed = 0; seed < 160; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const GridSize random{dice.between(1, seed % 3 == 0 ? 20 : 260),
                          dice.between(1, seed % 5 == 0 ? 20 : 160)};
    const GridSize grid = seed < 4 * std::ssize(awkward) ? awkward[seed / 4] : random;
    GpuOverrides overrides{seed % 2 == 0 ? GpuOverrides::Kernel::strip : GpuOverrides::Kernel::block};
    if (seed % 7 < 2) overrides.texture_cells = Layout(grid, 1).pitch * (grid.height + 3 * kHalo);
    set_thread_count(1 + seed % 3);
    (seed % 4 < 2 ? compare_with_plain_loop<float> : compare_with_plain_loop<double>)(device, dice, grid,
                                                                                      overrides);
  }
}

TEST_ON_BOTH_DEVICES("so do long runs, in which a GPU keeps a small grid in its registers") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const GridSize grid{dice.between(1, 75) * (seed % 2 == 0 ? 4 : 3),
                        dice.between(1, seed % 5 == 0 ? 20 : 210)};
    const int steps = dice.between(48, 100);
    PlainLoop<float> loop(grid, random_problem(dice, grid, 4, 0), random_cells<float>(dice, grid));
    const std::vector<float> cells = after(steps, device, grid, loop.problem, loop.cells);
    while (loop.state < steps) loop.step();
    REQUIRE(same_bits(cells, loop.cells));
  }
}

TEST_ON_BOTH_DEVICES("so do volumes, with random faces too") {
  const std::vector<GridSize> awkward{{1, 1, 1},    {1, 1, 9},   {9, 1, 1},    {1, 9, 2},   {121, 25, 9},
                                      {241, 49, 5}, {3, 2, 300}, {1100, 3, 4}, {61, 97, 33}};
  for (int seed = 0; seed < 90; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const GridSize random{dice.between(1, seed % 3 == 0 ? 9 : 140), dice.between(1, seed % 5 == 0 ? 9 : 55),
                          dice.between(1, seed % 7 == 0 ? 70 : 14)};
    const GridSize grid = seed < 2 * std::ssize(awkward) ? awkward[seed / 2] : random;
    GpuOverrides overrides;
    if (seed % 3 == 1) overrides.texture_cells = Layout(grid, 1).layer() * dice.between(40, 60);
    set_thread_count(1 + seed % 3);
    (seed % 2 == 0 ? compare_with_plain_loop<float> : compare_with_plain_loop<double>)(device, dice, grid,
                                                                                       overrides);
  }
}

TEST_ON_BOTH_DEVICES("a heater that covers whole tiles keeps them at its temperature") {
  Dice dice(3);
  const GridSize grid{1500, 130};
  const Problem problem{0.2, {}, {{{{90, 9, 1300, 110}, nullptr}, 3}}, {}};
  PlainLoop<float> loop(grid, problem, random_cells<float>(dice, grid));
  const std::vector<float> cells =
      after(32, device, grid, problem, loop.cells, {GpuOverrides::Kernel::strip});
  while (loop.state < 32) loop.step();
  CHECK(same_bits(cells, loop.cells));
}

TEST_ON_BOTH_DEVICES("a warm cell in a volume gives k to each of six neighbours") {
  std::vector<float> start(125);
  start[62] = 1;
  std::vector<float> expected(125);
  expected[62] = 0.25;
  for (const int beside : {61, 63, 57, 67, 37, 87}) expected[beside] = 0.125;
  CHECK(after(1, device, {5, 5, 5}, {0.125, {}, {}, {}}, start) == expected);
}

TEST_ON_BOTH_DEVICES("a single warm cell goes 1, 0, 0.25") {
  std::vector<float> start(25);
  start[12] = 1;
  const Problem problem{0.25, {}, {}, {}};
  CHECK(after(0, device, {5, 5}, problem, start)[12] == 1);
  CHECK(after(1, device, {5, 5}, problem, start)[12] == 0);
  CHECK(after(2, device, {5, 5}, problem, start)[12] == 0.25F);
}

TEST_ON_BOTH_DEVICES("subnormal temperatures are kept") {
  Dice dice(1);
  const GridSize grid{140, 30};
  PlainLoop<float> loop(grid, {0.2, {}, {}, {}}, random_cells<float>(dice, grid, 1e-39));
  const std::vector<float> cells = after(25, device, grid, loop.problem, loop.cells);
  while (loop.state < 25) loop.step();
  CHECK(std::fpclassify(cells[77]) == FP_SUBNORMAL);
  CHECK(same_bits(cells, loop.cells));
}

TEST_ON_BOTH_DEVICES("a cosine mode decays at its analytic rate") {
  using std::numbers::pi;
  const GridSize grid{97, 43};
  const double k = 0.2;
  std::vector<double> mode;
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x)
      mode.push_back(std::cos(3 * pi * (x + 0.5) / grid.width) * std::cos(2 * pi * (y + 0.5) / grid.height));
  }
  const double factor = std::pow(
      1 - 4 * k * (std::pow(std::sin(3 * pi / 2 / grid.width), 2) + std::pow(std::sin(pi / grid.height), 2)),
      101);
  const std::vector<double> doubles = after(101, device, grid, {k, {}, {}, {}}, mode);
  const std::vector<float> floats =
      after(101, device, grid, {k, {}, {}, {}}, std::vector<float>(mode.begin(), mode.end()));
  for (std::size_t at = 0; at < mode.size(); ++at) {
    REQUIRE(std::abs(doubles[at] - factor * mode[at]) < 1e-13);
    REQUIRE(std::abs(floats[at] - factor * mode[at]) < 1e-6);
  }
}

TEST_ON_BOTH_DEVICES("insulated and periodic grids keep their heat") {
  Dice dice(2);
  const GridSize grid{131, 57};
  const std::vector<double> start = random_cells<double>(dice, grid);
  for (const Edge edge : {Edge{EdgeKind::insulated}, Edge{EdgeKind::periodic}}) {
    const std::vector<double> end = after(500, device, grid, {0.25, {edge, edge, edge, edge}, {}, {}}, start);
    CHECK(std::abs(std::accumulate(end.begin(), end.end(), 0.0) -
                   std::accumulate(start.begin(), start.end(), 0.0)) < 1e-11);
    CHECK(end != start);
  }
}

TEST_ON_BOTH_DEVICES("a heater at 0 or below holds and cools its neighbours") {
  for (const double temperature : {0.0, -40.0}) {
    const std::vector<float> end =
        after(30, device, {9, 9}, {0.25, {}, {{{{4, 4, 1, 1}, nullptr}, temperature}}, {}},
              std::vector<float>(81, 20));
    CHECK(end[40] == temperature);
    CHECK(end[41] < 15);
  }
}
