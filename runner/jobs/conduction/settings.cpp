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

/// Nothing if a table cannot be used. Planning reports that, and a finished job needs no step.
std::optional<double> find_stable_step(const Node& section, const Mesh& mesh,
                                       const ConductionSettings& settings) {
  const auto step_of = [](const conduction::BasicProblem<PlacedShape>& problem) {
    return conduction::stable_step(
        problem.with_areas([](const PlacedShape& /*place*/) { return conduction::Area{}; }));
  };
  try {
    const Tables tables(section, std::identity{}, Tables::Choice::those_that_limit_a_step);
    return tables.empty() ? step_of(settings.problem) : step_of(problem_with(section, mesh, tables));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

int decimals_needed(const Schedule& schedule, const Axes& axes) {
  std::int64_t common = std::gcd(schedule.last, schedule.every);
  for (const std::int64_t state : schedule.at) common = std::gcd(common, state);
  int places = -axes.tick_exponent;
  for (Wide start = axes.start_ticks; places > 0 && common % 10 == 0 && start % 10 == 0;
       common /= 10, start /= 10)
    --places;
  return places;
}

void read_times(const Node& section, const Mesh& mesh, ConductionSettings& settings) {
  const double duration = section["duration"].number();
  const int tick_exponent = tick_exponent_for(duration);
  const auto all_ticks = [&](double seconds) {
    return Decimal::of(seconds).truncated_to(tick_exponent).value_or(0);
  };
  // A time above 0 has a tick at least.
  const auto ticks = [&](double seconds) {
    return std::max<std::int64_t>(static_cast<std::int64_t>(all_ticks(std::min(seconds, duration))),
                                  seconds > 0 ? 1 : 0);
  };
  const std::int64_t last = ticks(duration);
  const double start = start_time_of(section);
  Recording& recording = settings.recording =
      read_recording(section, mesh, last, [&](const Node& time, bool is_interval) {
        if (is_interval || start == 0) return ticks(time.number());
        return static_cast<std::int64_t>(
            std::clamp<Wide>(all_ticks(time.number()) - all_ticks(start), 0, last));
      });
  recording.axes.tick_exponent = tick_exponent;
  recording.axes.start_ticks = all_ticks(start);
  if (recording.frames) recording.frame_decimals = decimals_needed(*recording.frames, recording.axes);

  const Node* given = section.find("time_step");
  std::int64_t longest = given != nullptr ? ticks(given->number()) : last;
  settings.method = section["method"].text == "implicit" ? Method::implicit_steps : Method::explicit_steps;
  if (settings.method == Method::explicit_steps) {
    settings.stable_step = find_stable_step(section, mesh, settings);
    longest =
        std::min({longest, ticks(settings.stable_step.value_or(duration)), last / kFewestExplicitSteps});
  }
  settings.timeline = Timeline(recording, std::max<std::int64_t>(longest, 1));
  const Timeline::Count count = settings.timeline.count_to(last);
  settings.steps = count.steps;
  settings.time_step = count.longest;
}

}  // namespace

int tick_exponent_for(double duration) { return Decimal::of(duration).magnitude() - kTickDigits; }

double kelvins_at_zero(std::string_view temperature_unit) { return temperature_unit == "K" ? 0 : 273.15; }

double start_time_of(const Node& section) {
  const Node* start = section.valid("start_time");
  return start != nullptr ? start->number() : 0;
}

ConductionSettings read_conduction(const Node& section, const Mesh& mesh) {
  ConductionSettings settings;
  read_problem(section, mesh, Tables(), settings);
  settings.where = section.where;
  settings.grid = mesh.grid;
  settings.grid_place = section["cell"].where;
  settings.precision = Precision::float64;
  settings.solver = {section["solver"]["tolerance"].number(), section["solver"]["max_iterations"].whole()};
  if (settings.problem.is_steady) {
    settings.steps = 1;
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
