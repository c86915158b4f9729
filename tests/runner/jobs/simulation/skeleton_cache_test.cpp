#include "runner/jobs/simulation/recording/skeleton_cache.hpp"

#include <doctest/doctest.h>

#include "tests/support/sandbox.hpp"

TEST_CASE("a skeleton is recalled for a job's text of the same length, and holds that text") {
  using namespace gridkiln;
  const Job job = testing::Sandbox().load("heat: {grid: {width: 71, height: 3}, k: 0.1, steps: 1}")[0];
  const auto series = [&](const char* text) {
    return SnapshotSeries{settings_of<SimulationSettings>(job), text, nullptr};
  };
  remember_skeleton(series("one"), "<one>");
  CHECK(recall_skeleton(series("two")).value_or("") == "<two>");
  CHECK(!recall_skeleton(series("three")));
}
