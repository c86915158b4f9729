#include "runner/jobs/simulation/recording/checkpoint.hpp"

#include <doctest/doctest.h>

#include "tests/fuzz/targets.hpp"
#include "tests/support/dice.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;

TEST_CASE("a checkpoint gives back its bits, and any flipped bit or cut spoils it") {
  testing::Dice dice(1);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const testing::Sandbox sandbox;
    const GridSize grid{7, 3};
    Field field(grid, precision);
    const std::string cells = dice.bytes(field.size());
    cells.copy(static_cast<char*>(field.whole().cells), field.size());
    const Checkpoint saved{"ab", 999'999'999'999'999, {-0.1, 1.0 / 3}, {{"probes.csv", {1ULL << 40U, "cd"}}}};
    save_checkpoint(sandbox.path("."), saved, field);
    const std::string path = list_checkpoints(sandbox.path("."))[0];

    const Checkpoint found = load_checkpoint(path, field.size()).value();
    CHECK(checkpoint_cells(path, grid, precision).whole().bytes() == cells);
    CHECK((found.identity == saved.identity && found.state == saved.state && found.range == saved.range));
    CHECK(found.spools.at("probes.csv").size == 1ULL << 40U);

    const std::string whole = read_file(path);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << dice.below(8)));
      for (const std::string& bytes : {flipped, whole.substr(0, at)}) {
        sandbox.write("damaged", bytes);
        REQUIRE_FALSE(load_checkpoint(sandbox.path("damaged"), field.size()));
      }
    }
  }
}

TEST_CASE("a checkpoint whose counts are not whole numbers is passed over, even with a valid digest") {
  const auto is_read = [](const std::string& state, const std::string& size) {
    return testing::checkpoint_target().read(R"({"format":1,"identity":"","range":[0,1],"state":)" + state +
                                             R"(,"spools":{"a":{"sha256":"","size":)" + size + "}}}");
  };
  CHECK(is_read("1", "1"));
  CHECK_FALSE(is_read("1e99", "1"));
  CHECK_FALSE(is_read("1", "-1e99"));
}
