#include "runner/jobs/conduction/results.hpp"

#include <algorithm>
#include <cmath>

#include "runner/base/text/units.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln {
namespace {

using conduction::Statistics;

constexpr double kExpectedImbalance = 1e-6;

std::vector<Result> temperatures_of(const Statistics& found) {
  if (found.weight == 0) return {};
  return {{"min", found.min}, {"max", found.max}, {"mean", found.mean()}};
}

struct SurfaceTotal {
  std::string name;
  double heat_flow = 0;
  double energy = 0;
  Statistics temperatures = {};
};

/// The sides first. A part counts under its side and under its own name.
std::vector<SurfaceTotal> surface_totals(const ConductionSettings& settings,
                                         const conduction::Measures& measures,
                                         const conduction::Totals& totals) {
  std::vector<SurfaceTotal> all;
  std::map<std::string, std::size_t> places;
  const auto total_for = [&](const std::string& name) -> SurfaceTotal& {
    const auto [found, is_new] = places.emplace(name, all.size());
    return is_new ? all.emplace_back(SurfaceTotal{name}) : all[found->second];
  };
  for (int side = 0; side < 2 * settings.grid.dimensions(); ++side) total_for(config::kSides[side]);
  for (std::size_t number = 0; number < settings.surfaces.size(); ++number) {
    const SurfaceName& surface = settings.surfaces[number];
    const std::string side = surface.side ? config::kSides[*surface.side] : "";
    for (const std::string& name : {side, surface.name == side ? "" : surface.name}) {
      if (name.empty()) continue;
      SurfaceTotal& total = total_for(name);
      total.heat_flow += measures.heat_flows[number];
      total.energy += totals.by_surface.empty() ? 0 : totals.by_surface[number];
      total.temperatures += measures.surfaces[number];
    }
  }
  return all;
}

ResultGroup side_flows(const ConductionSettings& settings, const conduction::Measures& measures) {
  ResultGroup flows{"heat_flow"};
  for (int side = 0; side < 2 * settings.grid.dimensions(); ++side)
    flows.values.push_back({config::kSides[side], 0.0});
  for (std::size_t number = 0; number < settings.surfaces.size(); ++number) {
    if (const std::optional<Side> side = settings.surfaces[number].side)
      std::get<double>(flows.values[*side].value) += measures.heat_flows[number];
  }
  return flows;
}

}  // namespace

Conclusion conduction_results(const ConductionSettings& settings, const conduction::Body& body,
                              const conduction::Measures& measures, const conduction::Totals& totals) {
  Conclusion found;
  if (!body.intervals().empty()) found.mean = measures.whole.mean();
  // Half the sum of all that was given and taken, by contacts, heaters and cells.
  const double moved = (totals.heat.gross + measures.stored_sizes) / 2;
  const double seconds = settings.problem.is_steady ? 1 : settings.timeline.seconds(settings.last_state());
  const double error = moved > measures.flow_noise * seconds
                           ? std::abs(totals.heat.edges + totals.heat.heaters - measures.stored) / moved
                           : 0;
  Results& results = found.more;
  results = {side_flows(settings, measures),
             {"energy_balance",
              {{"edges", totals.heat.edges},
               {"heaters", totals.heat.heaters},
               {"stored", measures.stored},
               {"moved", moved},
               {"error", error}}}};
  if (settings.method != conduction::Method::explicit_steps)
    results.push_back({"solver", {{"iterations", totals.iterations}, {"residual", totals.residual}}});
  if (settings.method != conduction::Method::explicit_steps && body.is_nonlinear()) {
    results.back().values.push_back({"newton_iterations", totals.newton_iterations});
    if (settings.method != conduction::Method::steady)
      results.back().values.push_back({"cut_steps", totals.cut_steps});
  }
  if (settings.method != conduction::Method::steady)
    results.push_back({"", {{"steps", settings.steps}, {"time_step", settings.time_step}}});
  for (const SurfaceTotal& total : surface_totals(settings, measures, totals)) {
    ResultGroup& group = results.emplace_back(
        ResultGroup{.key = "surfaces", .values = temperatures_of(total.temperatures), .entry = total.name});
    group.values.insert(group.values.begin(), {"heat_flow", total.heat_flow});
    if (!totals.by_surface.empty()) group.values.push_back({"energy", total.energy});
  }
  for (std::size_t number = 0; number < settings.groups.size(); ++number) {
    results.push_back({.key = "regions",
                       .values = temperatures_of(measures.groups[number]),
                       .entry = settings.groups[number]});
  }
  for (const ResultGroup& group : results) {
    for (const Result& result : group.values) {
      if (const auto* value = std::get_if<double>(&result.value); value != nullptr && !std::isfinite(*value))
        throw NotFinite(settings.recording.axes, settings.last_state());
    }
  }
  if (settings.method != conduction::Method::steady && totals.by_surface.empty())
    found.warnings.emplace_back(
        "this went on from a checkpoint of version 0.1.0, so its surfaces have no energy");
  if (error > kExpectedImbalance) {
    found.warnings.push_back(
        "heat is conserved only to " + with_prefix(100 * error, "%") +
        " of the heat moved, which rounding the temperatures partly hides; measure them from a nearer zero" +
        (body.is_nonlinear() ? ", or widen a narrow melting range" : ""));
  }
  return found;
}

void describe_conduction_results(const Job& job, Results& results) {
  const auto& settings = settings_of<ConductionSettings>(job);
  const char* watts = settings.is_section() ? "W/m" : "W";
  const char* joules = settings.is_section() ? "J/m" : "J";
  const auto call = [](ResultGroup& group, const char* title, const char* unit, bool is_diagnostic) {
    group.title = title;
    group.is_diagnostic = is_diagnostic;
    for (Result& result : group.values) {
      result.unit = unit;
      if (result.name == "error") result = {result.name, result.value, "", "relative error"};
      if (result.name == "time_step") result = {result.name, result.value, "s", "time step"};
    }
  };
  for (ResultGroup& group : results) {
    if (group.key == "heat_flow") call(group, "heat flow inward", watts, false);
    if (group.key == "energy_balance")
      call(group, "energy balance", settings.problem.is_steady ? watts : joules, true);
    if (group.key == "solver" ||
        (group.key.empty() && std::ranges::count(group.values, "steps", &Result::name) != 0))
      call(group, "solver", "", true);
    if (group.key != "surfaces") continue;
    // A sweep's page has the sides' flows already, and no room for all this.
    group.is_diagnostic = std::ranges::count(config::kSides, group.entry.value_or("")) != 0;
    for (Result& result : group.values) {
      if (result.name == "heat_flow") result = {result.name, result.value, watts, "heat flow inward"};
      if (result.name == "energy") result.unit = joules;
    }
  }
}

}  // namespace gridkiln
