#include <doctest/doctest.h>

#include <atomic>

#include "runner/jobs/simulation/shapes.hpp"

using namespace gridkiln;

namespace {

int cells_in(const Shape& shape, GridSize grid = {100, 100}) {
  std::atomic<int> cells = 0;
  const Mesh mesh(grid);
  rasterise(shape, mesh, box_around(shape, mesh).value()).for_each_cell(Box::of(grid), [&](Cell) {
    ++cells;
  });
  return cells;
}

}  // namespace

TEST_CASE("a circle covers the cells that its typed decimals say") {
  CHECK(cells_in(Round{{50, 50}, 5}) == 81);
  CHECK(cells_in(Round{{0, 0}, 5}) == 26);
  CHECK(cells_in(Round{{50, 50}, 0}) == 1);
  CHECK(cells_in(Round{{50, 50}, 1e9}) == 10000);
  CHECK(cells_in(Round{{50.7, 50.6}, 0.5}) == 1);  // 0.3² + 0.4² is more than 0.5² in binary
  CHECK(cells_in(Round{{50, 50}, 2.23606797749979}) == 21);
  CHECK(cells_in(Round{{50, 50}, 2.23606797749978}) == 13);
}

TEST_CASE("shapes of a volume cover their lattice points, and those of a plane every layer") {
  const GridSize grid{30, 30, 20};
  CHECK(cells_in(Round{{10, 10, 10}, 5, std::nullopt}, grid) == 515);
  CHECK(cells_in(Round{{3, 10, 10}, 5, 0, 4}, grid) == 4 * 81);
  CHECK(cells_in(Round{{10, 28, 10}, 5, 1, 4}, grid) == 2 * 81);
  CHECK(cells_in(Round{{10, 10}, 5}, grid) == 20 * 81);
  CHECK(cells_in(Block{{-1, 2, 18}, {3, 4, 5}, 3}, grid) == 2 * 4 * 2);
}

TEST_CASE("a polygon follows the even-odd rule, and two that share a side share no cell") {
  CHECK(cells_in(Polygon{{{2, 3}, {12, 3}, {12, 8}, {2, 8}}}) == 50);
  CHECK(cells_in(Polygon{{{0, 0}, {10, 0}, {10, 10}}}) + cells_in(Polygon{{{0, 0}, {10, 10}, {0, 10}}}) ==
        100);
  CHECK(cells_in(Polygon{{{0, 0}, {9, 0}, {9, 9}, {0, 9}, {0, 0}, {3, 3}, {6, 3}, {6, 6}, {3, 6}, {3, 3}}}) ==
        72);
}
