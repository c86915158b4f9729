#include "runner/jobs/conduction/settings.hpp"

#include <numeric>

#include "kernels/conduction/problem.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

using conduction::Method;

/// A duration has this many digits in ticks.
constexpr int kTickDigits = 18;

/// On a coarse grid a stable step is far too long to be accurate.
constexpr std::int64_t kFewestExplicitSteps = 1000;

double stable_step(const conduction::BasicProblem<PlacedShape>& problem) {
  return conduction::stable_step(
      problem.with_areas([](const PlacedShape& /*place*/) { return conduction::Area{}; }));
}

double a_given_temperature(const conduction::BasicProblem<PlacedShape>& problem) {
  for (const conduction::Condition& surface : problem.surfaces) {
    if (surface.fixes_temperature()) return surface.value.at(0);
  }
  const auto held = std::ranges::find(problem.heaters, conduction::HeaterKind::temperature,
                                      &conduction::Heater<PlacedShape>::kind);
  return held != problem.heaters.end() ? held->value.at(0) : 0;
}

int decimals_needed(const Schedule& schedule, int tick_exponent) {
  std::int64_t common = std::gcd(schedule.last, schedule.every);
  for (const std::int64_t state : schedule.at) common = std::gcd(common, state);
  int places = -tick_exponent;
  for (; places > 0 && common % 10 == 0; common /= 10) --places;
  return places;
}

void read_times(const Node& section, const Mesh& mesh, ConductionSettings& settings) {
  const double duration = section["duration"].number();
  const int tick_exponent = Decimal::of(duration).magnitude() - kTickDigits;
  // A time above 0 has a tick at least.
  const auto ticks = [&](double seconds) {
    const Wide count = Decimal::of(std::min(seconds, duration)).truncated_to(tick_exponent).value_or(0);
    return std::max<std::int64_t>(static_cast<std::int64_t>(count), seconds > 0 ? 1 : 0);
  };
  const std::int64_t last = ticks(duration);
  Recording& recording = settings.recording =
      read_recording(section, mesh, last, [&](const Node& time) { return ticks(time.number()); });
  recording.axes.tick_exponent = tick_exponent;
  if (recording.frames) recording.frame_decimals = decimals_needed(*recording.frames, tick_exponent);

  const Node* given = section.find("time_step");
  std::int64_t longest = given != nullptr ? ticks(given->number()) : last;
  settings.method = section["method"].text == "implicit" ? Method::implicit_steps : Method::explicit_steps;
  if (settings.method == Method::explicit_steps)
    longest = std::min({longest, ticks(stable_step(settings.problem)), last / kFewestExplicitSteps});
  settings.timeline = Timeline(recording, std::max<std::int64_t>(longest, 1));
  const Timeline::Count count = settings.timeline.count_to(last);
  settings.steps = count.steps;
  settings.time_step = count.longest;
}

}  // namespace

ConductionSettings read_conduction(const Node& section, const Mesh& mesh) {
  ConductionSettings settings;
  read_problem(section, mesh, settings);
  settings.where = section.where;
  settings.grid = mesh.grid;
  settings.grid_place = section["cell"].where;
  settings.precision = Precision::float64;
  settings.solver = {section["solver"]["tolerance"].number(), section["solver"]["max_iterations"].whole()};
  if (settings.problem.is_steady) {
    settings.steps = 1;
    settings.initial = a_given_temperature(settings.problem);  // so that it does not widen the colour range
    settings.recording = read_recording(section, mesh, 1, nullptr);
  } else {
    read_initial(section["initial"], settings);
    read_times(section, mesh, settings);
  }
  Recording& recording = settings.recording;
  recording.axes.is_steady = settings.problem.is_steady;
  recording.axes.temperature_unit = section["temperature_unit"].text;
  recording.final_spans_itself = !recording.range;
  return settings;
}

}  // namespace gridkiln::config
