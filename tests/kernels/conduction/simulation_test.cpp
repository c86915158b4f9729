#include "kernels/conduction/simulation.hpp"

#include <cmath>

#include "kernels/device/memory.hpp"
#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/dice.hpp"

using namespace gridkiln;
using namespace conduction;

namespace {

constexpr SolverLimits kLimits{1e-9, 500};
constexpr Material kInsulation{{0.023, 0.023, 0.023}, 1e5};
constexpr Material kMetal{{230, 230, 230}, 2e6};

using Pattern = std::function<bool(int x, int y)>;

Area area_where(GridSize grid, const std::function<bool(Cell)>& has) {
  return {LazyRegion(Region::drawn(Box::of(grid), false, [&](Cell cell, const auto& add) {
    for (; cell.x < grid.width; ++cell.x) {
      if (has(cell)) add(cell.x);
    }
  }))};
}

/// In a volume, each layer has the pattern a little further along.
Area area_of(GridSize grid, const Pattern& has) {
  return area_where(grid, [&](Cell cell) { return has(cell.x + cell.z / 3, cell.y + cell.z / 2); });
}

Problem wall(GridSize grid, Area metal) {
  Problem problem{grid, Spacing::cubic(0.002), kInsulation, {{std::move(metal), {kMetal}}}};
  problem.surfaces[kLeft] = {ConditionKind::convection, Curve(20), 7.7};
  problem.surfaces[kRight] = {ConditionKind::temperature, Curve(-5)};
  return problem;
}
Problem wall(GridSize grid, const Pattern& is_metal) { return wall(grid, area_of(grid, is_metal)); }

/// Has every kind of cell and edge that version 0.1.0 had.
Problem busy_plate(GridSize grid) {
  Problem problem = wall(grid, [](int x, int y) { return x % 67 < 30 && y % 41 > 12; });
  problem.surfaces[kTop] = {ConditionKind::flux, Curve({{0, 100}, {0.02, -300}})};
  problem.heaters = {{area_of(grid, [](int x, int y) { return x % 97 > 20 && x % 97 < 40 && y % 53 < 20; }),
                      HeaterKind::power_density, Curve(1e6)},
                     {area_of(grid, [](int x, int y) { return x % 131 > 35 && x % 131 < 42 && y % 59 < 7; }),
                      HeaterKind::temperature, Curve({{0, 30}, {1, 90}})}};
  if (grid.width == 1) problem.heaters.clear();
  problem.probes = {{0, 0, 0}, {grid.width / 3.0, grid.height * 0.7, 0}};
  return problem;
}

/// The same with a channel of coolant and a heater in watts.
Problem busy_body(GridSize grid) {
  Problem problem = busy_plate(grid);
  problem.surfaces.push_back({ConditionKind::convection, Curve(3), 400});
  problem.regions.push_back(
      {area_where(grid, [](Cell cell) { return cell.x % 50 > 44 && cell.y % 20 > 15; }), {kMostSides}});
  problem.heaters.push_back({{LazyRegion(Region{{0, 0, 9, 5}})}, HeaterKind::power, Curve(1e-3)});
  return problem;
}

/// Along x, the cells widen by turns up to `ratio` times.
Problem graded(Problem problem, double ratio) {
  problem.spacing.widths[0].clear();
  for (int x = 0; x < problem.grid.width; ++x)
    problem.spacing.widths[0].push_back(0.002 * (1 + (ratio - 1) * std::abs(x % 32 - 16) / 16));
  return problem;
}

/// The same with every nonlinear thing: two laws that meet, melting, radiation, a changing h and two beams.
Problem nonlinear(Problem problem) {
  problem.kelvins_at_zero = 273.15;
  problem.variations = {
      {Curve({{-5, 3}, {19.5, 2}, {19.6, 1}}), Curve({{-5, 1}, {90, 3}}), {{19.5, 19.6, 40}}},
      {Curve({{-50, 1}, {200, 1.5}}), Curve(1), std::nullopt}};
  std::get<Material>(problem.filling).variation = 0;
  std::get<Material>(problem.regions[0].fillings[0]).variation = 1;
  problem.surfaces[kBottom] = {
      .kind = ConditionKind::convection,
      .value = Curve(40),
      .surroundings = {{Curve({{0, 5}, {1, 50}}), Curve(100), Curve(0.9), Curve(300)}}};
  const double watts = problem.grid.is_volume() ? 0.01 : 5;
  problem.beams = {{{0.004, 0.003, 0},
                    {Curve({{0, 0.01}, {1, 0.1}}), Curve({{0, 0.02}, {1, 0.03}}), Curve()},
                    Curve(watts)},
                   {{0.001, 0, 0.002}, {Curve(0.02), Curve(0.024), Curve(0.003)}, Curve(-watts)}};
  return problem;
}

/// From 0 to 9.
std::size_t scatter(Cell cell) {
  return testing::Dice((cell.z * 1000ULL + cell.y) * 1000 + cell.x).below(10);
}

struct Run {
  Run(Device device, const Problem& problem, Method method, SolverLimits limits = kLimits)
      : body(problem),
        simulation(device, body, place_probes(body, problem.probes), method, limits),
        field(problem.grid.cells()) {
    for (std::size_t cell = 0; cell < field.size(); ++cell)
      field[cell] = static_cast<double>(cell * 7919 % 1009) / 50;
    if (!problem.is_steady) totals.by_surface.resize(body.surfaces().size());
    simulation.cells().write({Box::of(problem.grid), field.data()});
  }

  void take(int first, int count, double length) {
    std::vector<Step> steps;
    for (int step = first; step < first + count; ++step)
      steps.push_back({step * length, (step + 1) * length, length, step % 2 == 0});
    for (const double sample : simulation.advance(steps, totals)) samples.push_back(sample);
  }

  [[nodiscard]] std::string digest() {
    simulation.cells().read({Box::of(body.layout().grid), field.data()});
    std::vector<double> all = field;
    all.insert(all.end(), samples.begin(), samples.end());
    all.insert(all.end(), {totals.heat.edges, totals.heat.heaters, totals.heat.gross, totals.residual});
    return sha256(as_bytes(all.data(), all.size() * sizeof(double))).substr(0, 16);
  }

  Body body;
  Simulation simulation;
  std::vector<double> field;
  std::vector<double> samples;
  Totals totals;
};

void check_steps(Device device, Method method, const Problem& problem, int steps, double length,
                 const std::string& digest) {
  for (const int threads : {1, 3}) {
    set_thread_count(threads);
    Run run(device, problem, method);
    const int split = threads == 1 ? 0 : 1;
    run.take(0, split, length);
    run.take(split, steps - split, length);
    CHECK(run.digest() == digest);
  }
}

}  // namespace

TEST_ON_BOTH_DEVICES("conduction: explicit steps give their stored digests, however they are split") {
  check_steps(device, Method::explicit_steps, busy_plate({1, 1}), 9, 0.005, "93b3bf828ed72e41");
  check_steps(device, Method::explicit_steps, busy_plate({1, 77}), 9, 0.005, "03d478cf06146a1e");
  check_steps(device, Method::explicit_steps, busy_plate({597, 43}), 21, 0.005, "dd7553e3554632e5");
  check_steps(device, Method::explicit_steps, busy_plate({1299, 811}), 5, 0.005, "ef306b4220ee62e1");
  check_steps(device, Method::explicit_steps, busy_plate({44, 23003}), 3, 0.005, "3373c6a936fd0286");
}

TEST_ON_BOTH_DEVICES(
    "conduction: implicit steps give their stored digests, with all, some or none of the levels") {
  check_steps(device, Method::implicit_steps, busy_plate({1, 1}), 2, 1, "0f7389b9cb340664");
  check_steps(device, Method::implicit_steps, busy_plate({149, 61}), 2, 100, "ceb657ef646530f1");
  check_steps(device, Method::implicit_steps, busy_plate({149, 61}), 2, 0.15, "c3891ceb101544b1");
  check_steps(device, Method::implicit_steps, busy_plate({149, 61}), 2, 0.01, "72671235c5c4b9f1");
}

TEST_ON_BOTH_DEVICES("conduction: a steady state gives its stored digest") {
  Run run(device, busy_plate({251, 113}), Method::steady);
  REQUIRE(run.simulation.settle(run.totals, nullptr));
  CHECK(run.digest() == "b0da858a598ea4de");
}

TEST_ON_BOTH_DEVICES("conduction: no layout of a 10,000-fold contrast needs many iterations") {
  const std::vector<std::pair<std::string, Pattern>> layouts{
      {"layers of one cell", [](int /*x*/, int y) { return y % 3 == 1; }},
      {"foils", [](int x, int y) { return x % 37 == 5 || (y % 50 == 7 && x % 100 < 80); }},
      {"gaps in metal", [](int x, int /*y*/) { return x != 43 && x != 66; }},
      {"diagonals", [](int x, int y) { return (x + y) % 11 < 2; }},
      {"a serpentine", [](int x, int y) { return y % 4 == 1 || x == (y % 8 > 1 && y % 8 < 5 ? 2 : 128); }},
      {"islands", [](int x, int y) { return scatter({x, y}) < 3; }},
      {"a sponge", [](int x, int y) { return scatter({x, y}) < 6; }}};
  for (const auto& layout : layouts) {
    CAPTURE(layout.first);
    Run run(device, wall({131, 97}, layout.second), Method::steady);
    REQUIRE(run.simulation.settle(run.totals, nullptr));
    CHECK(run.totals.iterations <= 30);
    CHECK(run.totals.residual < 1e-8);
    CHECK(std::abs(run.totals.heat.edges) < 1e-7 * run.totals.heat.gross);
  }
}

TEST_ON_BOTH_DEVICES("conduction: bodies as built give their stored digests, by every method") {
  using enum Method;
  check_steps(device, explicit_steps, busy_body({67, 45, 7}), 5, 0.003, "06b4db71a150085a");
  check_steps(device, explicit_steps, busy_body({131, 70, 117}), 3, 0.003, "b6099ed4f4dcfd3e");
  check_steps(device, explicit_steps, graded(busy_body({67, 45, 7}), 3), 5, 0.003, "054c494c950fa3eb");
  check_steps(device, implicit_steps, busy_body({67, 45, 7}), 2, 100, "36a73d360d665aa3");
  check_steps(device, implicit_steps, graded(busy_body({149, 61}), 30), 2, 0.15, "e9d6e0f6ef7ec84d");
  Problem problem = graded(busy_body({83, 61, 19}), 100);
  problem.is_steady = true;
  Run run(device, problem, steady);
  REQUIRE(run.simulation.settle(run.totals, nullptr));
  CHECK(run.digest() == "fd0fb245b51869f1");
}

TEST_ON_BOTH_DEVICES(
    "conduction: nonlinear explicit steps give their stored digests, by cells and by strips") {
  const auto check = [&](const Problem& problem, int steps, const char* digest) {
    check_steps(device, Method::explicit_steps, nonlinear(problem), steps, 0.002, digest);
  };
  check(busy_body({149, 61}), 21, "0afa691450323dc7");
  check(busy_body({67, 45, 7}), 5, "2213452e9213ebb8");
  check(graded(busy_body({67, 45, 7}), 3), 5, "fc45f46deee09a06");
  check(busy_body({1299, 811}), 2, "68abd38c3f3eeacc");
  check(graded(busy_body({44, 23003}), 3), 2, "e74579b0775ecacb");
  check(busy_body({131, 70, 117}), 2, "872120c926464f38");
  check(graded(busy_body({270, 67, 59}), 3), 2, "7b67eaae72cefd3c");
}

TEST_ON_BOTH_DEVICES("conduction: so does a front that fades through every size of number to 0") {
  const Problem problem = nonlinear(wall({1030, 1030}, [](int x, int y) { return x + y == 0; }));
  Run run(device, problem, Method::explicit_steps);
  std::ranges::fill(run.field, 0);
  run.simulation.cells().write({Box::of(problem.grid), run.field.data()});
  run.take(0, 40, 1e-9);
  CHECK(run.digest() == "cb200eab55409624");
  CHECK(std::ranges::any_of(run.field, [](double cell) { return std::fpclassify(cell) == FP_SUBNORMAL; }));
}

TEST_ON_BOTH_DEVICES("conduction: nonlinear implicit steps and steady states give their stored digests") {
  using enum Method;
  check_steps(device, implicit_steps, nonlinear(busy_body({75, 41})), 2, 0.01, "f53427ca53b24ed7");
  check_steps(device, implicit_steps, nonlinear(busy_body({75, 41})), 2, 30, "4f212336fda50759");
  check_steps(device, implicit_steps, nonlinear(graded(busy_body({51, 21, 5}), 5)), 2, 0.5,
              "bb702af1a8327270");
  for (const auto& [grid, digest] :
       {std::pair{GridSize{149, 61}, "bf94e13484bf9984"}, {{51, 21, 9}, "3a85cfd8ca69aacf"}}) {
    Problem problem = nonlinear(busy_body(grid));
    problem.is_steady = true;
    Run run(device, problem, steady);
    REQUIRE(run.simulation.settle(run.totals, nullptr));
    CHECK(run.digest() == digest);
    CHECK(std::abs(run.totals.heat.edges + run.totals.heat.heaters) < 1e-7 * run.totals.heat.gross);
  }
}

TEST_ON_BOTH_DEVICES("conduction: a step is cut in the same way on each device, and peaks are kept") {
  const Problem problem = nonlinear(busy_body({75, 41}));
  Run run(device, problem, Method::implicit_steps, {1e-9, 14});
  const BoxView<double> field{Box::of(problem.grid), run.field.data()};
  run.simulation.peaks().write({field.box, field.cells});
  run.take(1, 2, 30);
  CHECK(run.totals.cut_steps > 0);
  CHECK(run.digest() == "fa7927f68ffa8269");
  run.simulation.peaks().read(field);
  CHECK(sha256(as_bytes(field.cells, run.field.size() * sizeof(double))).substr(0, 16) == "262edb42442e4b80");
}

TEST_CASE("conduction: a law's integrals are exact, and are undone across its pieces") {
  const Variation ice(Curve({{-10, 4}, {0, 1}}), Curve({{-1, 2}, {0, 4}}), Melting{-1, 0, 300});
  const Law law{0, static_cast<int>(ice.pieces.size())};
  const auto piece = [&](double at) { return law.piece_at(ice.pieces.data(), at); };
  CHECK(ice.conductivity * (piece(5)->potential(5) - piece(-12)->potential(-12)) ==
        doctest::Approx(8 + 25 + 5));
  const double heat = piece(5)->enthalpy(5) - piece(-12)->enthalpy(-12);
  CHECK(ice.heat_capacity * heat == doctest::Approx(22 + 303 + 20));
  Blend enthalpy{piece(-12), 1};
  CHECK(temperature_after(enthalpy, -12, heat) == doctest::Approx(5).epsilon(1e-13));
  CHECK(temperature_after(enthalpy, 5, -heat) == doctest::Approx(-12).epsilon(1e-13));
}

TEST_ON_BOTH_DEVICES("conduction: nor do long cells, grain or pores in a volume") {
  const GridSize grid{40, 36, 32};
  const Problem sponge = wall(grid, area_where(grid, [](Cell cell) { return scatter(cell) < 3; }));
  const Problem layers = wall(grid, [](int x, int y) { return x % 17 == 5 || y % 9 == 4; });
  std::vector<std::pair<std::string, Problem>> cases{{"a sponge", sponge}, {"graded", graded(layers, 100)},
                                                     {"flat", layers},     {"needles", layers},
                                                     {"grain", layers},    {"pores", sponge}};
  cases[2].second.spacing.widths[2] = {2e-5};
  cases[3].second.spacing.widths[1] = {0.2};
  cases[4].second.filling = Material{{0.023, 230, 0.023}};
  cases[5].second.surfaces.emplace_back();
  cases[5].second.regions[0].fillings = {kMostSides};
  for (auto& named : cases) {
    CAPTURE(named.first);
    named.second.is_steady = true;
    Run run(device, named.second, Method::steady);
    REQUIRE(run.simulation.settle(run.totals, nullptr));
    CHECK(run.totals.iterations <= 40);
    CHECK(std::abs(run.totals.heat.edges) < 1e-7 * run.totals.heat.gross);
  }
}

TEST_CASE("conduction: the iterations hardly grow with the grid") {
  const auto iterations = [](int side) {
    const int unit = side / 64;
    Run run({}, wall({side, side}, [&](int x, int y) { return y / unit % 21 == 9 || x / unit == 5; }),
            Method::steady);
    run.simulation.settle(run.totals, nullptr);
    return run.totals.iterations;
  };
  CHECK(iterations(512) <= iterations(64) + 5);
}

TEST_CASE("conduction: a steady solve gives up when it is stopped") {
  Run run({}, busy_plate({64, 64}), Method::steady);
  int asked = 0;
  CHECK_FALSE(run.simulation.settle(run.totals, [&] { return ++asked == 3; }));
  CHECK(asked == 3);
}

TEST_CASE("conduction: a curve is linear between its points, level outside, and has exact means") {
  const Curve curve({{1, 10}, {3, 30}, {4, 0}});
  CHECK(curve.at(-5) == 10);
  CHECK(curve.at(2) == 20);
  CHECK(curve.at(3) == 30);
  CHECK(curve.at(9) == 0);
  CHECK(curve.mean(0, 5) == doctest::Approx((10 + 40 + 15) / 5.0));
  CHECK(curve.mean(1.5, 2.5) == 20);
  CHECK(curve.mean(0.1, 0.7) == 10);
}

TEST_ON_BOTH_DEVICES("a simulation takes the memory that is estimated for it") {
  Problem problem = wall({1000, 700}, [](int x, int /*y*/) { return x < 300; });
  SUBCASE("linear") {}
  SUBCASE("nonlinear") { problem.variations = {{Curve(1), Curve(1), std::nullopt}}; }
  const Place place = device.is_gpu() ? Place::gpu : Place::host;
  for (const Method method : {Method::explicit_steps, Method::implicit_steps, Method::steady}) {
    const std::size_t before = Memory::bytes_held(place);
    Run run(device, problem, method);
    method == Method::steady ? void(run.simulation.settle(run.totals, nullptr)) : run.take(1, 1, 1e-3);
    const auto held = static_cast<double>(Memory::bytes_held(place) - before);
    CHECK(held / static_cast<double>(
                     Simulation::device_bytes(problem.grid, method, true, problem.is_nonlinear())) ==
          doctest::Approx(1).epsilon(0.015));
  }
}
