#include <doctest/doctest.h>

#include "runner/jobs/conduction/settings.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;
using doctest::Contains;
using doctest::String;
using testing::Sandbox;

namespace {

constexpr const char* kPlate = R"(conduction:
  size: {width: 0.7, height: 0.3}
  cell: 0.1
  material: {conductivity: 50, density: 8000, heat_capacity: 500}
)";

std::string transient(const std::string& more) {
  return kPlate + ("  initial: 20\n  duration: 3\n  " + more);
}
std::string steady(const std::string& more) { return kPlate + ("  steady: true\n  " + more); }

ConductionSettings settings_of(const std::string& yaml, const std::vector<std::string>& assignments = {}) {
  return settings_of<ConductionSettings>(Sandbox().load(yaml, assignments)[0]);
}

}  // namespace

TEST_CASE("unphysical conduction input is named with its place and cause") {
  const Sandbox sandbox;
  const auto changed = [](const std::string& from, const std::string& to) {
    std::string yaml = transient("");
    return yaml.replace(yaml.find(from), from.size(), to);
  };
  const std::vector<std::pair<std::string, const char*>> cases{
      {changed("conductivity: 50", "conductivity: 0"),
       "job.yaml:4:28: conductivity must be a number above 0"},
      {changed("8000", "-1"), "job.yaml:4:41: density must be a number above 0"},
      {changed(", heat_capacity: 500", ""),
       R"(job.yaml:4:13: with a duration, a material needs "heat_capacity")"},
      {changed("0.7", "0.75"),
       "job.yaml:2:17: a width of 0.75 m is no whole number of cells of 0.1 m; 0.7 and 0.8 are"},
      {changed("0.3", "1e-40"), "a height of 1e-40 m is no whole number of cells"},
      {changed("0.1", "1e-12"), "width is more than 1e9 cells"},
      {changed("0.1", "1e-6"), "job.yaml:3:9: a 700000 by 300000 grid is too large"},
      {changed("initial: 20", ""), R"(job.yaml:6:3: a job with a duration needs "initial")"},
      {changed("duration: 3", ""), "needs a duration in seconds, or steady: true"},
      {changed("duration: 3", "duration: 0"), "job.yaml:6:13: duration must be"},
      {changed("conductivity: 50", "conductivity: 1e300"), "the limit is 1e15; method: implicit"},
      {transient("method: implicit"), R"(job.yaml:7:3: method: implicit needs "time_step")"},
      {transient("steady: true"), "job.yaml:6:3: a steady job has no duration"},
      {transient("steady: perhaps"), "steady must be true or false"},
      {transient("boundary: {top: {flux: {table: [[0, 1], [5, 2], [5, 3]]}}}"),
       "job.yaml:7:52: the times of a table must ascend, but 5 follows 5"},
      {transient("boundary: {flux: [[0, 1]]}"), "flux must be a number or {table:"},
      {transient("boundary: {flux: {table: []}}"), "table must be a list of at least 1"},
      {transient("boundary: {convection: {h: 0, ambient: 1}}"), "job.yaml:7:30: h must be a number above 0"},
      {transient("boundary: periodic"), "boundary must be insulated or"},
      {transient("probes: {far: {x: 0.7001, y: 0}}"),
       R"(job.yaml:7:12: probe "far" lies outside the plate, which is 0.7 by 0.3 m)"},
      {transient("heaters: [{point: {x: 0, y: 0}}]"), "a heater needs one of temperature, power_density"},
      {transient("heaters: [{point: {x: 0, y: 0}, temperature: 1, power_density: 1}]"), "takes only one of"},
      {transient("heaters: [{rect: {x: 0.06, y: 0, width: 0.09, height: 1}, temperature: 1}]"),
       "job.yaml:7:14: this rect covers no cell"},
      {transient("heaters: [{circle: {x: 1e20, y: 0, radius: 1}, temperature: 1}]"),
       "x is more than 1e9 cells"},
      {transient("regions: [{point: {x: 0, y: 0}, material: {conductivity: 1}}]"),
       R"(a material needs "density")"},
      {transient("record: {snapshots: {at: [1, 3.5]}}"), "time 3.5 comes after the last one, 3"},
      {transient("record: {frames: {every: 1e-9}}"), "more than 10 million frames"},
      {transient("boundary: {flux: 5}\n  record: {frames: {every: 1}}"), "coloured frames need range"},
      {steady("boundary: {left: {flux: 5}}"), "job.yaml:5:3: nothing fixes the temperature"},
  };
  for (const auto& mistake : cases)
    CHECK(String(sandbox.mistakes(mistake.first).c_str()) == Contains(mistake.second));
}

TEST_CASE("shapes in metres cover the cells whose centres they hold, in the decimals typed") {
  const auto covered = [](const std::string& shape) {
    const ConductionSettings settings = settings_of(transient("heaters: [{" + shape + ", temperature: 1}]"));
    const Box box = box_around(settings.problem.heaters[0].place.shape, settings.mesh()).value();
    return std::array{box.x, box.y, box.width, box.height};
  };
  // In doubles, 0.05 + 0.1 is above 0.15 and 3.5 * 0.1 above 0.35.
  CHECK(covered("rect: {x: 0.05, y: 0, width: 0.1, height: 0.3}") == std::array{0, 0, 1, 3});
  CHECK(covered("rect: {x: 0.15, y: -0.1, width: 0.2, height: 0.2}") == std::array{1, 0, 2, 1});
  CHECK(covered("point: {x: 0.3, y: 0.29}") == std::array{3, 2, 1, 1});
  CHECK(covered("circle: {x: 0.35, y: 0.15, radius: 0.1}") == std::array{2, 0, 3, 3});
  CHECK(covered("circle: {x: 0.35, y: 0.15, radius: 0.0999999}") == std::array{3, 1, 1, 1});
}

TEST_CASE("the steps hit every recorded time, and are counted without being taken") {
  for (const char* record :
       {"{}", "{snapshots: {every: 0.1}}", "{snapshots: {every: 0.7}, probes: {every: 0.03}}",
        "{snapshots: {every: 0.6}, frames: {at: [0, 0.123, 2.9999]}, probes: {every: 0.2}}",
        "{snapshots: {every: 0.3333333333333333}, probes: {every: 50}}"}) {
    CAPTURE(record);
    const ConductionSettings settings = settings_of(
        transient("method: implicit\n  time_step: 0.045\n  probes: {a: {x: 0, y: 0}}\n  record: " +
                  std::string(record)));
    const Timeline& timeline = settings.timeline;
    std::set<std::int64_t> states{0};
    for (std::int64_t state = 0; state < settings.last_state();) {
      const std::int64_t next = timeline.state_after(state, 1);
      const std::vector<conduction::Step> step = timeline.steps(state, next, {});
      REQUIRE(step.size() == 1);
      CHECK(step[0].length == doctest::Approx(step[0].to - step[0].from));
      CHECK(step[0].length <= settings.time_step);
      CHECK(timeline.count_to(next).steps == std::ssize(states));
      CHECK(timeline.state_after(0, std::ssize(states)) == next);
      states.insert(state = next);
    }
    CHECK(settings.time_step <= 0.045);
    CHECK(settings.steps + 1 == std::ssize(states));
    const Recording& recording = settings.recording;
    for (const Schedule& schedule :
         {recording.snapshots, recording.probes, recording.frames.value_or(recording.probes)}) {
      for (std::int64_t index = 0; index < schedule.count(); ++index) CHECK(states.contains(schedule[index]));
    }
  }
  CHECK(settings_of(transient("probes: {a: {x: 0, y: 0}}\n  record: {probes: {every: 1e-12}}")).steps ==
        3'000'000'000'000);
}

TEST_CASE("overrides reach into edges and tables") {
  const std::string yaml = transient("boundary: {convection: {h: 5, ambient: {table: [[0, 1], [2, 3]]}}}");
  const Job job = Sandbox().load(yaml, {"conduction.boundary.convection.ambient.table.1.1=7",
                                        "conduction.boundary.top.convection.h=9"})[0];
  const auto problem = config::problem_with(*job.resolved, settings_of<ConductionSettings>(job).mesh(),
                                            config::Tables(*job.resolved, std::identity{}));
  CHECK(problem.surfaces[kLeft].value.at(2) == 7);
  CHECK(problem.surfaces[kLeft].h == 5);
  CHECK(problem.surfaces[kTop].h == 9);
}
