#include "kernels/grid/cell_map.hpp"

#include <doctest/doctest.h>

#include "tests/support/dice.hpp"

using namespace gridkiln;

TEST_CASE("a map in runs keeps its values, whether its rows are plain or noisy") {
  constexpr int kPitch = 70;
  constexpr int kCells = 5 * kPitch;
  testing::Dice dice(1);
  CellMap<std::uint16_t> map(kCells, kPitch, Storage::runs);
  REQUIRE(map.data() == nullptr);
  std::vector<std::uint16_t> expected(kCells);
  const auto paint = [&](int first, int count, bool is_noise) {
    const auto value = static_cast<std::uint16_t>(dice.bits());
    for (int at = first; at < first + count; ++at) expected[at] = value + (is_noise ? at % 3 : 0);
    map.edit(first, count, [&](std::uint16_t* cells) { std::copy_n(&expected[first], count, cells); });
  };
  for (int first = 0; first < kCells; first += kPitch) paint(first, kPitch, false);
  for (int turn = 0; turn < 300; ++turn) {
    const int first = dice.between(0, kCells - 1);
    paint(first, dice.between(1, kPitch - first % kPitch), first < kPitch && dice.one_in(4));
    std::vector<std::uint16_t> found(kCells);
    std::vector<std::uint16_t> room;
    for (int index = 0; index < kCells; ++index) found[index] = map[index];
    REQUIRE((found == expected));
    const int count = dice.between(1, kPitch - first % kPitch);
    REQUIRE(std::equal(&expected[first], &expected[first] + count, map.read(first, count, room)));
  }
}
