#include <doctest/doctest.h>

#include <algorithm>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/jobs/heat/settings.hpp"
#include "runner/jobs/image/settings.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;
using doctest::Contains;
using doctest::String;
using testing::Sandbox;

namespace {

std::string heat_job(const std::string& more = "  k: 0.25\n  steps: 10\n") {
  return "heat:\n  grid: {width: 8, height: 6}\n" + more;
}
std::string valid_heat(const std::string& more) { return heat_job() + more; }
std::string image(const std::string& chain) { return "image:\n  inputs: .\n  chain:\n    - " + chain + "\n"; }
std::string defining(const Job& job) { return defining_json(job, nullptr); }

std::vector<std::string> folder_names(const std::vector<Job>& jobs) {
  std::vector<std::string> names(jobs.size());
  std::ranges::transform(jobs, names.begin(), [](const Job& job) { return name_of(job.output); });
  return names;
}

}  // namespace

TEST_CASE("each mistake is named with its place and cause") {
  const Sandbox sandbox;
  sandbox.write("text.png", "hello");
  const std::vector<std::uint8_t> black(48);
  sandbox.write_image("black.png", {{8, 6}}, black.data());
  sandbox.write_image("small.png", {{2, 2}}, black.data());
  const std::vector<std::pair<std::string, const char*>> cases{
      {valid_heat("  heatres: []"), R"(job.yaml:5:3: unknown key "heatres"; did you mean "heaters"?)"},
      {valid_heat("  steps: 20"), R"(job.yaml:5:3: key "steps" is given twice, on line 4 and line 5)"},
      {heat_job("  k: 0.26\n  steps: 1"), "job.yaml:3:6: k must be a number above 0 and at most 0.25"},
      {heat_job("  k: 0,25\n  steps: 1"), R"(job.yaml:3:6: k: "0,25" has a decimal comma)"},
      {heat_job("  k: 0.1\n  steps: 1.5"), "job.yaml:4:10: steps must be a whole number"},
      {heat_job("  k:\n\n  steps: 1"), "job.yaml:3:3: k must be a number"},
      {heat_job("  k: 0.1"), R"(heat needs "steps")"},
      {heat_job("  k: 0.1\nsteps: 1"), "(it belongs under heat)"},
      {heat_job("  k: 0.1\n  steps: 1,000"), "write a whole number as 1000 or 1_000"},
      {valid_heat("  heaters: [{point: {x: 1, y: 1}, temperature: .nan}]"),
       R"(temperature must be a finite number, but is ".nan")"},
      {valid_heat("  heaters: [{point: {x: 1, y: 1}, temperature: 1e39}]"), "the limit of float32"},
      {valid_heat("  heaters: [{point: {x: 8, y: 1}, temperature: 1}]"),
       "job.yaml:5:14: this point covers no cell of the 8 by 6 grid"},
      {valid_heat("  heaters: [{circle: {x: 0.5, y: 0.5, radius: 0.7}, temperature: 1}]"),
       "this circle covers no cell"},
      {valid_heat("  heaters: [{temperature: 1}]"), "needs one of rect, point, circle, mask"},
      {valid_heat("  heaters: [{point: {x: 1, y: 1}, temperature: 1, from: 5, until: 5}]"),
       "until must be later than from"},
      {valid_heat("  heaters: [{mask: none.png, temperature: 1}]"),
       "job.yaml:5:20: cannot read none.png: No such file"},
      {valid_heat("  heaters: [{mask: text.png, temperature: 1}]"), "as a mask: not an image"},
      {valid_heat("  heaters: [{mask: black.png, temperature: 1}]"), "it covers no cell"},
      {valid_heat("  initial: {file: small.png}"), "it is 2 by 2, and the grid is 8 by 6"},
      {valid_heat("  initial: {value: 1, noise: {}}"), "takes only one of value, noise, file"},
      {valid_heat("  boundary: {left: periodic}"), "left and right must both be periodic"},
      {valid_heat("  probes: {door: {x: 0, y: 6}}"), R"(probe "door" lies outside)"},
      {valid_heat("  record: {snapshots: {at: [11]}}"), "state 11 comes after the last one, 10"},
      {valid_heat("  record: {frames: {range: [1, 1]}}"), "range must go from a lower to a higher number"},
      {valid_heat("version: 2"), "the only job file format"},
      {valid_heat("name: ../up"), "without slashes"},
      {valid_heat("output: ${GRIDKILN_UNSET}/x"), "the environment variable GRIDKILN_UNSET is not set"},
      {valid_heat("sweep: {heat.k: [0.1, 0.3]}"), "job.yaml:5:23: k must be"},
      {valid_heat("sweep: {heat.k: [0.1, 0.10]}"), R"(has the value "0.1" twice)"},
      {valid_heat("sweep: {heat.steps: {from: 5, to: 1, step: 1}}"), "this step never leads"},
      {valid_heat("sweep: {name: [a, b]}"), R"(cannot sweep "name")"},
      {valid_heat("sweep: {heat.steps: {from: 0, to: 1e12, step: 1}}"), "more than 100,000 jobs"},
      {valid_heat("---\n") + heat_job(), "both write to out/job"},
      {image("gaussian_blur: {sigma: 1,5}"), R"(job.yaml:4:30: "1,5" has a decimal comma)"},
      {image("gausian_blur"), R"(unknown filter "gausian_blur"; did you mean "gaussian_blur"?)"},
      {image("sobel: {border: shrink}"), R"(unknown border "shrink")"},
      {image("box_blur:\n      radius: 2"), "indent a parameter further"},
      {image("save: {name: images}"), "is taken in the output folder"},
      {"image:\n  inputs: '*.gif'", R"(job.yaml:2:11: nothing matches "*.gif")"},
      {"image:\n  inputs: *.png", "job.yaml:2:11: * starts an alias"},
      {"name: \"room\n" + heat_job(), "job.yaml:1:7: this quote (\") is never closed"},
      {"name: \"room\noutput: \"x\"\n" + heat_job(), "job.yaml:1:7: this quote (\") is never closed"},
      {"heat:\n\tk: 1", "job.yaml:2:1: a tab is used as indentation"},
      {"heat:\n  grid: {width: 1\n  k: 1", "job.yaml:2:9: this { is never closed"},
      {",", "job.yaml:1:1: a stray comma"},
      {"a: &a [*a]", "job.yaml:1:8: this alias refers to the value that contains it"},
      {"# nothing", "there is no job in this file"},
      {"a: " + std::string(100000, '['), "nesting deeper than 64"},
      {std::string((16 << 20) + 1, '#'), "larger than 16 MiB"},
  };
  for (const auto& [yaml, expected] : cases)
    CHECK(String(sandbox.mistakes(yaml).c_str()) == Contains(expected));
}

TEST_CASE("aliases that multiply are refused without being followed") {
  std::string yaml = "x-0: &a0 [1, 1]\n";
  for (int level = 1; level < 40; ++level) {
    const std::string before = "*a" + std::to_string(level - 1);
    yaml +=
        "x-" + std::to_string(level) + ": &a" + std::to_string(level) + " [" + before + ", " + before + "]\n";
  }
  CHECK(String(Sandbox().mistakes(yaml).c_str()) == Contains("more than 5 million nodes"));
}

TEST_CASE("all the mistakes of a file come together, in order") {
  const std::vector<std::string> lines =
      split(Sandbox().mistakes(
                heat_job("  k: 1\n  stpes: 1\n  heaters: [{point: {x: 9, y: 9}, temperature: 1}]\n---\n") +
                image("blur")),
            '\n');
  REQUIRE(lines.size() == 4);
  CHECK(lines[0].starts_with("job.yaml:3:"));
  CHECK(lines[1].starts_with("job.yaml:4:"));
  CHECK(lines[2].starts_with("job.yaml:5:"));
  CHECK(lines[3].starts_with("job.yaml:10:"));
}

TEST_CASE("the key decides a value's type") {
  const Sandbox sandbox;
  const auto steps = [&](const std::string& text) {
    return settings_of<HeatSettings>(sandbox.load(heat_job("  k: 0.1\n  steps: " + text))[0]).steps;
  };
  CHECK(steps("0010") == 10);
  CHECK(steps("1e3") == 1000);
  CHECK(steps("1_000_000") == 1000000);
  CHECK(settings_of<HeatSettings>(sandbox.load(heat_job("  k: .25\n  steps: 1"))[0]).k == 0.25);
  CHECK(settings_of<HeatSettings>(sandbox.load(heat_job("  k: \"0.25\"\n  steps: 1"))[0]).k == 0.25);
  CHECK(sandbox.load(valid_heat("name: no"))[0].name == "no");
  CHECK(String(defining(sandbox.load(image("sobel: {output: y}"))[0]).c_str()) ==
        Contains(R"("output":"y")"));
}

TEST_CASE("a map's own key wins over a merged one") {
  const Job job = Sandbox().load("x-base: &base {sigma: 1, border: wrap}\n" +
                                 image("gaussian_blur: {sigma: 3, <<: *base}"))[0];
  CHECK(String(defining(job).c_str()) == Contains(R"({"sigma":3,"border":"wrap"})"));
}

TEST_CASE("encodings, line ends and spellings give the clean file's job") {
  const Sandbox sandbox;
  const std::string clean = valid_heat("output: r\xC3\xA9sultat 1\n");
  std::string crlf;
  std::string little = "\xFF\xFE";
  std::string big;
  for (const char c : valid_heat("output: r\xE9sultat 1\n")) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const char c : clean) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  const Job expected = sandbox.load(clean)[0];
  CHECK(expected.output == sandbox.path("r\xC3\xA9sultat 1"));
  const std::string spelt_out =
      heat_job(
          "  steps: 1e1\n  k: 25e-2\n  initial: {value: 0.0}\n  boundary: {top: insulated}\n  heaters:\n") +
      clean.substr(heat_job().size());
  for (const std::string& variant : {"\xEF\xBB\xBF" + clean, crlf, little, big,
                                     clean.substr(0, clean.size() - 1), clean + "---\n", spelt_out}) {
    const std::vector<Job> jobs = sandbox.load(variant);
    REQUIRE(jobs.size() == 1);
    CHECK(defining(jobs[0]) == defining(expected));
    CHECK(jobs[0].output == expected.output);
  }
}

TEST_CASE("--set reaches into lists and short forms") {
  const Sandbox sandbox;
  const std::string yaml = valid_heat(
      "  initial: 5\n  boundary: {temperature: 9}\n  heaters: [{point: {x: 1, y: 1}, temperature: 1}]");
  const HeatSettings settings = settings_of<HeatSettings>(
      sandbox.load(yaml, {"heat.heaters.0.temperature=80", "heat.boundary.left=insulated",
                          "heat.initial.regions=[]", "heat.record.frames.every=2"})[0]);
  CHECK(settings.heaters[0].temperature == 80);
  CHECK(settings.edges.left.kind == heat::EdgeKind::insulated);
  CHECK(settings.edges.top.temperature == 9);
  CHECK(std::get<double>(settings.initial) == 5);
  CHECK(settings.recording.frames == Schedule{10, 2});
  CHECK(String(sandbox.mistakes(yaml, {"heat.k=9"}).c_str()) == Contains("--set heat.k=9: k must be"));
  CHECK(String(sandbox.mistakes(yaml, {"heat.heaters.3.temperature=1"}).c_str()) ==
        Contains(R"(no item "3")"));
  CHECK(String(sandbox.mistakes(yaml, {"image.codec=cpu"}).c_str()) ==
        Contains("none of the jobs has the section"));
}

TEST_CASE("sweep points are named from their sorted keys and typed decimals") {
  const Sandbox sandbox;
  const std::string base = valid_heat("  heaters: [{point: {x: 1, y: 1}, temperature: 1}]\nsweep:\n");
  const std::string yaml =
      base + "  heat.k: [0.10]\n  heat.heaters.0.temperature: {from: 0.1, to: 0.3, step: 0.1}";
  CHECK(folder_names(sandbox.load(yaml)) == std::vector<std::string>{"heaters.0.temperature=0.1,k=0.1",
                                                                     "heaters.0.temperature=0.2,k=0.1",
                                                                     "heaters.0.temperature=0.3,k=0.1"});
  CHECK(folder_names(sandbox.load(yaml, {"heat.heaters.0.temperature=5"})) ==
        std::vector<std::string>{"k=0.1"});
  const std::vector<std::string> hashed =
      folder_names(sandbox.load(base + "  heat.grid: [{width: 8, height: 9}, {width: 9, height: 8}]"));
  CHECK(hashed[0] != hashed[1]);
  CHECK(folder_names(sandbox.load(base + "  heat.grid: [{height: 9.0, width: 8}]"))[0] == hashed[0]);
}
