#include "kernels/heat/tiling.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "kernels/heat/backend.hpp"
#include "kernels/heat/columns.hpp"
#include "tests/support/dice.hpp"

using namespace gridkiln;
using namespace gridkiln::heat;

namespace {

constexpr GpuShape kLargeGpu{132, 12};

}  // namespace

TEST_CASE("tiles cover every cell once, and each is read through one texture window") {
  testing::Dice dice(3);
  for (int round = 0; round < 100; ++round) {
    const Layout layout({dice.between(1, 500), dice.between(1, 900)}, dice.between(1, 3));
    const TextureWindows windows =
        texture_windows(layout, layout.pitch * (layout.grid.height + dice.between(48, 3000)));
    for (const Tiling& tiling :
         {strip_tiling(layout, 4, {dice.between(1, 140), 12}), strip_tiling(layout, 8, kLargeGpu),
          block_tiling(layout, dice.between(1, kHalo))}) {
      std::vector<int> covered(layout.grid.cells() * layout.members);
      for (const TileRange range : tiles_by_window(layout, tiling, windows)) {
        for (unsigned number = range.first; number < range.first + range.count; ++number) {
          const auto [member, box] = tiling[number];
          const std::int64_t top = range.window * windows.stride;
          REQUIRE(layout.row(member, box.y - kHalo) >= top);
          REQUIRE(layout.row(member, box.y + box.height + kHalo) <= top + windows.rows);
          for (std::int64_t y = box.y; y < box.y + box.height; ++y) {
            for (int x = box.x; x < box.x + box.width; ++x)
              ++covered[member * layout.grid.cells() + y * layout.grid.width + x];
          }
        }
      }
      REQUIRE(std::ranges::count(covered, 1) == std::ssize(covered));
    }
  }
}

TEST_CASE("large grids take strips, small ones blocks, and one too wide for a texture is refused") {
  CHECK(strips_are_faster({{16384, 16384}, 1}, 4, kLargeGpu));
  CHECK_FALSE(strips_are_faster({{256, 256}, 1}, 4, kLargeGpu));
  CHECK_THROWS_AS(texture_windows({{100'000'000, 100}, 1}, 1 << 30), DeviceError);
}

TEST_CASE("launches take every tile once, of tapered tilings too") {
  testing::Dice dice(4);
  int tapered = 0;
  for (int round = 0; round < 200; ++round) {
    const Layout layout({dice.between(1, 3000), dice.between(1, 9000)}, dice.between(1, 9));
    const Tiling tiling = strip_tiling(layout, 4, {1, 4});
    tapered += tiling.tall > 0 ? 1 : 0;
    const TextureWindows windows = texture_windows(layout, layout.pitch * dice.between(1100, 50000));
    unsigned next = 0;
    std::int64_t cells = 0;
    for (const Launch& launch : plan_launches(layout, tiling, windows, 3)) {
      REQUIRE(launch.first_tile == next);
      REQUIRE(launch.members <= 3);
      for (unsigned block = 0; block < launch.members * launch.tiles_each; ++block) {
        const auto [member, box] = tiling[next++];
        REQUIRE(member == launch.first_member + block / launch.tiles_each);
        REQUIRE(box.y + box.height <= layout.grid.height);
        cells += std::int64_t{box.width} * box.height;
      }
    }
    REQUIRE(cells == layout.grid.cells() * layout.members);
  }
  CHECK(tapered > 0);
}

TEST_CASE("columns cover every cell of a batch once, and each is read through one texture window") {
  testing::Dice dice(5);
  for (int round = 0; round < 60; ++round) {
    const Layout layout({dice.between(1, 300), dice.between(1, 70), dice.between(1, 200)},
                        dice.between(1, 3));
    const Columns columns(layout, dice.one_in(2) ? 4 : 8, dice.between(1, 140),
                          layout.layer() * dice.between(40, 900), round % 2 == 0);
    std::vector<std::uint8_t> covered(layout.grid.cells() * layout.members);
    const Box all = Box::of(layout.grid);
    for (unsigned number = 0; number < columns.count * kColumnLanes; ++number) {
      const auto [member, box, stores] =
          columns.lane(number / kColumnLanes, static_cast<int>(number % kColumnLanes));
      if (!stores) continue;
      const std::int64_t first = layout.layer_of(member, box.z - kVolumeHalo);
      REQUIRE(first / columns.window_stride < kMostWindows);
      REQUIRE(first % columns.window_stride + box.depth + 2 * kVolumeHalo <= columns.window_layers);
      std::uint8_t* counts = &covered[member * layout.grid.cells()];
      Region{box}.for_each_cell(all, [&](Cell cell) { ++counts[all.offset_of(cell)]; });
    }
    REQUIRE(std::ranges::count(covered, 1) == std::ssize(covered));
  }
}

TEST_CASE("indices go beyond 32 bits") {
  const Layout layout({60000, 60000}, 1);
  CHECK(layout.index(0, {59999, 59999}) > 3'600'000'000);
  CHECK(static_cast<double>(Backend<float>::bytes(layout)) < 2.05 * 4 * 3.6e9);
  const Layout volume({2048, 2048, 2048}, 1);
  CHECK(volume.index(0, {2047, 2047, 2047}) > 1LL << 33);
  CHECK(Backend<float>::bytes(volume) < 2.2 * 4 * 0x1p33);
}
