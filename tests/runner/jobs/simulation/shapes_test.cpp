#include <doctest/doctest.h>

#include "runner/jobs/simulation/shapes.hpp"

using namespace gridkiln;

TEST_CASE("a circle covers the cells that its typed decimals say") {
  const auto count = [](Circle circle) {
    const Region region = rasterise(circle, {100, 100});
    int cells = 0;
    for (int row = 0; row < region.box.height; ++row)
      region.for_each_cell_of_row(row, [&](int, int) { ++cells; });
    return cells;
  };
  CHECK(count({50, 50, 5}) == 81);
  CHECK(count({0, 0, 5}) == 26);
  CHECK(count({50, 50, 0}) == 1);
  CHECK(count({50, 50, 1e9}) == 10000);
  CHECK(count({50.7, 50.6, 0.5}) == 1);  // 0.3² + 0.4² is more than 0.5² in binary
  CHECK(count({50, 50, 2.23606797749979}) == 21);
  CHECK(count({50, 50, 2.23606797749978}) == 13);
}
