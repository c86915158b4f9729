#include "kernels/conduction/simulation.hpp"

#include <cmath>
#include <random>

#include "kernels/device/memory.hpp"
#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"
#include "tests/support/devices.hpp"

using namespace gridkiln;
using namespace conduction;

namespace {

constexpr SolverLimits kLimits{1e-9, 500};
constexpr Material kInsulation{0.023, 1e5};
constexpr Material kMetal{230, 2e6};

using Pattern = std::function<bool(int x, int y)>;

Region region_of(GridSize grid, const Pattern& has) {
  const Box box{0, 0, grid.width, grid.height};
  std::vector<std::uint8_t> bits(box.bitmap_pitch() * grid.height);
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      if (has(x, y)) box.add(bits.data(), x, y);
    }
  }
  return {box, std::make_shared<const std::vector<std::uint8_t>>(std::move(bits))};
}

Problem wall(GridSize grid, const Pattern& is_metal) {
  Problem problem{grid, 0.002, kInsulation, {{region_of(grid, is_metal), kMetal}}};
  problem.edges[kLeft] = {EdgeKind::convection, Curve(20), 7.7};
  problem.edges[kRight] = {EdgeKind::temperature, Curve(-5)};
  return problem;
}

/// Has every kind of cell and edge.
Problem busy_plate(GridSize grid) {
  Problem problem = wall(grid, [](int x, int y) { return x % 67 < 30 && y % 41 > 12; });
  problem.edges[kTop] = {EdgeKind::flux, Curve({{0, 100}, {0.02, -300}})};
  problem.heaters = {
      {region_of(grid, [](int x, int y) { return x % 97 > 20 && x % 97 < 40 && y % 53 < 20; }), false,
       Curve(1e6)},
      {region_of(grid, [](int x, int y) { return x % 131 > 35 && x % 131 < 42 && y % 59 < 7; }), true,
       Curve({{0, 30}, {1, 90}})}};
  problem.probes = {{0, 0}, {grid.width / 3.0, grid.height * 0.7}};
  return problem;
}

struct Run {
  Run(Device device, const Problem& problem, Method method)
      : body(problem),
        simulation(device, body, probes_of(problem), method, kLimits),
        field(problem.grid.cells()) {
    for (std::size_t cell = 0; cell < field.size(); ++cell)
      field[cell] = static_cast<double>(cell * 7919 % 1009) / 50;
    simulation.write(field.data());
  }

  [[nodiscard]] std::vector<Probe> probes_of(const Problem& problem) const {
    std::vector<Probe> all;
    all.reserve(problem.probes.size());
    for (const Position position : problem.probes) all.emplace_back(body, position);
    return all;
  }

  void take(int first, int count, double length) {
    std::vector<Step> steps;
    for (int step = first; step < first + count; ++step)
      steps.push_back({step * length, (step + 1) * length, length, step % 2 == 0});
    for (const double sample : simulation.advance(steps, totals)) samples.push_back(sample);
  }

  [[nodiscard]] std::string digest() {
    simulation.read(field.data());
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

void check_steps(Device device, Method method, GridSize grid, int steps, double length,
                 const std::string& digest) {
  for (const int threads : {1, 3}) {
    set_thread_count(threads);
    Run run(device, busy_plate(grid), method);
    const int split = threads == 1 ? 0 : 1;
    run.take(0, split, length);
    run.take(split, steps - split, length);
    CHECK(run.digest() == digest);
  }
}

}  // namespace

TEST_ON_BOTH_DEVICES("conduction: explicit steps give their stored digests, however they are split") {
  check_steps(device, Method::explicit_steps, {1, 1}, 9, 0.005, "93b3bf828ed72e41");
  check_steps(device, Method::explicit_steps, {1, 77}, 9, 0.005, "03d478cf06146a1e");
  check_steps(device, Method::explicit_steps, {597, 43}, 21, 0.005, "dd7553e3554632e5");
  check_steps(device, Method::explicit_steps, {1299, 811}, 5, 0.005, "ef306b4220ee62e1");
  check_steps(device, Method::explicit_steps, {44, 23003}, 3, 0.005, "3373c6a936fd0286");
}

TEST_ON_BOTH_DEVICES(
    "conduction: implicit steps give their stored digests, with all, some or none of the levels") {
  check_steps(device, Method::implicit_steps, {1, 1}, 2, 1, "0f7389b9cb340664");
  check_steps(device, Method::implicit_steps, {149, 61}, 2, 100, "ceb657ef646530f1");
  check_steps(device, Method::implicit_steps, {149, 61}, 2, 0.15, "c3891ceb101544b1");
  check_steps(device, Method::implicit_steps, {149, 61}, 2, 0.01, "72671235c5c4b9f1");
}

TEST_ON_BOTH_DEVICES("conduction: a steady state gives its stored digest") {
  Run run(device, busy_plate({251, 113}), Method::steady);
  REQUIRE(run.simulation.settle(run.totals, nullptr));
  CHECK(run.digest() == "b0da858a598ea4de");
}

TEST_ON_BOTH_DEVICES("conduction: no layout of a 10,000-fold contrast needs many iterations") {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): the same layouts in every run
  const std::vector<std::pair<std::string, Pattern>> layouts{
      {"layers of one cell", [](int /*x*/, int y) { return y % 3 == 1; }},
      {"foils", [](int x, int y) { return x % 37 == 5 || (y % 50 == 7 && x % 100 < 80); }},
      {"gaps in metal", [](int x, int /*y*/) { return x != 43 && x != 66; }},
      {"diagonals", [](int x, int y) { return (x + y) % 11 < 2; }},
      {"a serpentine", [](int x, int y) { return y % 4 == 1 || x == (y % 8 > 1 && y % 8 < 5 ? 2 : 128); }},
      {"islands", [&](int /*x*/, int /*y*/) { return random() % 10 < 3; }},
      {"a sponge", [&](int /*x*/, int /*y*/) { return random() % 10 < 6; }}};
  for (const auto& layout : layouts) {
    CAPTURE(layout.first);
    Run run(device, wall({131, 97}, layout.second), Method::steady);
    REQUIRE(run.simulation.settle(run.totals, nullptr));
    CHECK(run.totals.iterations <= 30);
    CHECK(run.totals.residual < 1e-8);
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
  const Problem problem = wall({1000, 700}, [](int x, int /*y*/) { return x < 300; });
  const Place place = device.is_gpu() ? Place::gpu : Place::host;
  for (const Method method : {Method::explicit_steps, Method::implicit_steps, Method::steady}) {
    const std::size_t before = Memory::bytes_held(place);
    Run run(device, problem, method);
    method == Method::steady ? void(run.simulation.settle(run.totals, nullptr)) : run.take(1, 1, 1e-3);
    const auto held = static_cast<double>(Memory::bytes_held(place) - before);
    CHECK(held / static_cast<double>(Simulation::device_bytes(problem.grid, method)) ==
          doctest::Approx(1).epsilon(0.015));
  }
}
