#include "kernels/conduction/body.hpp"

#include <doctest/doctest.h>

#include "kernels/conduction/beam.hpp"
#include "kernels/conduction/probe.hpp"
#include "tests/support/dice.hpp"

using namespace gridkiln;
using namespace conduction;

namespace {

/// Notes the most layers that were asked for at once.
class Scatterer {
 public:
  explicit Scatterer(GridSize grid) : grid_(grid), axis_(grid.dimensions() - 1) {}

  /// About half the cells of some layers.
  Area operator()(int begin, int end) {
    const auto make = [this, seed = ++count_](const Box& part) {
      thickest = std::max(thickest, part.end(axis_) - part.begin(axis_));
      return Region::drawn(part, false, [&](Cell cell, const auto& add) {
        for (; cell.x < part.end(0); ++cell.x) {
          if (testing::Dice(seed * grid_.cells() + Box::of(grid_).offset_of(cell)).below(2) == 0) add(cell.x);
        }
      });
    };
    return {{Box::of(grid_).with(axis_, begin, end), make}};
  }

  int thickest = 0;

 private:
  GridSize grid_;
  int axis_;
  int count_ = 0;
};

/// Of 24 layers. The later a heater is listed, the earlier its cells lie, so slabs find the sources in
/// another order than the whole does.
Problem porous(GridSize grid, Scatterer& scatter) {
  Problem problem{grid, Spacing::cubic(0.003), Material{{1, 1, 1}, 1e6}};
  problem.surfaces[kTop] = {ConditionKind::flux, Curve(70)};
  problem.surfaces.push_back({ConditionKind::convection, Curve(3), 400});
  problem.surfaces.push_back({ConditionKind::temperature, Curve(9)});
  problem.regions = {{scatter(0, 24), {Material{{90, 90, 90}, 2e6}}}, {scatter(3, 20), {kMostSides}}};
  problem.regions[1].place.share = [](Cell cell, int side) {
    return 0.5 + (cell.x + cell.y + cell.z + side) % 5 / 9.0;
  };
  problem.parts = {{scatter(5, 24), kLeft, kMostSides + 1}};
  for (int number = 0; number < 4; ++number) {
    problem.heaters.push_back(
        {scatter(15 - 5 * number, 24 - 4 * number), HeaterKind::power_density, Curve(1e6 / (3 + number))});
    problem.heaters.push_back({scatter(9 - 3 * number, 24), HeaterKind::power, Curve(0.7 / (7 + number))});
  }
  problem.heaters.push_back({scatter(11, 13), HeaterKind::temperature, Curve(50)});
  // It goes back through more slabs than are kept.
  const Curve back({{0, 0.07}, {1, 0}});
  problem.beams = {
      {{0.01, 0.002, 0.002}, {Curve(0.02), grid.is_volume() ? Curve(0.02) : back, back}, Curve(3)}};
  return problem;
}

/// All that steps depend on, without the numbers of the kinds and sources.
std::vector<double> account(const Body& body) {
  const std::vector<double> values = body.values_at(0);
  const Layout& layout = body.layout();
  const Cutout cutout = body.cut_out(0, layout.grid[layout.slab_axis()]);
  std::vector<double> all{body.power(values.data()).heaters, static_cast<double>(body.empty_cells())};
  for (const Code code : cutout.codes) {
    const Kind& kind = body.kind_by(code);
    all.insert(all.end(), {is_plain(code) ? 1.0 : 0.0, kind.resistance, kind.share, values[kind.source]});
  }
  Spots spots;
  Beams(body).add_spots(0, 1, spots);
  for (const Spot& spot : spots.spots) all.push_back(spot.watts);
  return all;
}

}  // namespace

TEST_CASE("conduction: a body in parts is painted a slab at a time, and has the bits of a whole one") {
  for (const GridSize grid : {GridSize{37, 24}, GridSize{13, 11, 24}}) {
    Scatterer scatter(grid);
    const Problem problem = porous(grid, scatter);
    const std::vector<double> whole = account(Body(problem));
    for (const int parts : {2, 5, 24}) {
      CAPTURE(parts);
      scatter.thickest = 0;
      CHECK(account(Body(problem, parts)) == whole);
      CHECK(scatter.thickest <= divide_up(12, parts) + 4);
    }
  }
}

TEST_CASE("conduction: of several probes in holes the first is reported, wherever it lies") {
  Problem problem{{4, 24}, Spacing::cubic(1), Material{{1, 1, 1}, 1}};
  problem.surfaces.emplace_back();
  problem.regions = {{{LazyRegion(Region{{0, 0, 2, 24}})}, {kMostSides}}};
  const std::vector<Position> positions{{3, 9}, {0.5, 20}, {0.5, 2}};
  try {
    place_probes(Body(problem, 3), positions);
    FAIL("nothing was thrown");
  } catch (const BadGeometry& mistake) {
    CHECK(mistake.index == 1);
  }
}
