#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/simulation/recording/stored_field.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;
using testing::Sandbox;

namespace {

Field last_snapshot(const Sandbox& sandbox, Precision precision) {
  const std::string path = sandbox.path("out/job/temperature.h5");
  const StoredSeries series = describe_snapshots(path);
  return stored_field(path, series.grid, precision, series.count - 1);
}

/// Of the values, and not of the files, whose bytes depend on the libraries' versions.
std::string digest_of_results(const Sandbox& sandbox) {
  const Raster picture = read_still_image(sandbox.path("out/job/final.png"));
  return sha256(std::string(last_snapshot(sandbox, Precision::float64).whole().bytes()) +
                read_file(sandbox.path("out/job/probes.csv")) +
                std::string(as_bytes(picture.bytes.data(), picture.bytes.size())))
      .substr(0, 16);
}

}  // namespace

TEST_ON_BOTH_DEVICES("the textbook room has its known temperatures after 90 steps") {
  const Sandbox sandbox;
  REQUIRE(sandbox.run(R"(
heat:
  grid: {width: 1024, height: 1024}
  k: 0.25
  steps: 90
  initial: {regions: [{rect: {x: 0, y: 800, width: 200, height: 224}, temperature: 1}]}
  heaters:
    - {rect: {x: 301, y: 311, width: 299, height: 290}, temperature: 1}
    - {point: {x: 100, y: 100}, temperature: 0.50005}
    - {point: {x: 100, y: 700}, temperature: 0.0001}
    - {point: {x: 300, y: 300}, temperature: 0.0001}
    - {point: {x: 700, y: 200}, temperature: 0.0001}
    - {rect: {x: 400, y: 800, width: 100, height: 100}, temperature: 0.0001}
)",
                      device) == ExitCode::done);
  const Field field = last_snapshot(sandbox, Precision::float32);
  const auto* cells = static_cast<const float*>(field.whole().cells);
  CHECK(std::abs(cells[450 * 1024 + 300] - 0.881876) < 1e-6);
  CHECK(std::abs(cells[800 * 1024 + 199] - 0.281453) < 1e-6);
  CHECK(cells[100 * 1024 + 100] == 0.50005F);
  CHECK(cells[600 * 1024 + 599] == 1);
}

TEST_ON_BOTH_DEVICES("whole jobs give their stored digests with any thread count") {
  const auto check = [&](const std::string& settings, const std::string& digest) {
    for (const int threads : {1, 3}) {
      const Sandbox sandbox;
      REQUIRE(sandbox.run(R"(
heat:
  k: 0.23
  initial: {noise: {min: -1, max: 2, seed: 7}}
  boundary: {left: periodic, right: periodic, top: {temperature: 3}}
  heaters:
    - {circle: {x: 40.5, y: 30, radius: 12.5}, temperature: -2, from: 17, until: 60}
    - {rect: {x: -5, y: 20, width: 50, height: 3}, temperature: 4}
  probes: {near: {x: 54, y: 30}, corner: {x: 0, y: 0}}
  record: {probes: {every: 3}, frames: {every: 50, max_size: 100, colormap: classic}}
)" + settings,
                          device, threads) == ExitCode::done);
      CHECK(digest_of_results(sandbox) == digest);
    }
  };
  check("  grid: {width: 597, height: 143}\n  steps: 131", "387d1214863dd33f");
  check("  grid: {width: 597, height: 143}\n  steps: 131\n  precision: float64", "aa908c2af830d171");
  check("  grid: {width: 4099, height: 3001}\n  steps: 77", "56a10fed3364582e");
}

TEST_ON_BOTH_DEVICES("temperatures that overflow fail the job and leave no snapshots") {
  const Sandbox sandbox;
  CHECK(sandbox.run("heat: {grid: {width: 8, height: 8}, k: 0.25, steps: 3, initial: 3e38}", device) ==
        ExitCode::failed);
  CHECK_FALSE(exists(sandbox.path("out/job/temperature.h5")));
  CHECK(read_file(sandbox.path("out/job/manifest.json")).find("not finite at step 3") != std::string::npos);
}

TEST_ON_BOTH_DEVICES("a grid that cannot fit fails before anything is written") {
  const Sandbox sandbox;
  CHECK(sandbox.run("heat: {grid: {width: 3e6, height: 3e6}, k: 0.25, steps: 1}", device) ==
        ExitCode::failed);
  CHECK_FALSE(exists(sandbox.path("out")));
}
