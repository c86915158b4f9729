#include "runner/jobs/conduction/results.hpp"

#include <algorithm>
#include <cmath>

#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

Results conduction_results(const ConductionSettings& settings, const std::array<double, 4>& flows,
                           const EnergyBalance& balance, const conduction::Totals& totals) {
  using namespace conduction;
  Results results{
      {"heat_flow",
       {{"left", flows[kLeft]}, {"right", flows[kRight]}, {"top", flows[kTop]}, {"bottom", flows[kBottom]}}},
      {"energy_balance",
       {{"edges", balance.edges},
        {"heaters", balance.heaters},
        {"stored", balance.stored},
        {"moved", balance.moved},
        {"error", balance.error}}}};
  for (const ResultGroup& group : results) {
    for (const Result& result : group.values) {
      if (!std::isfinite(std::get<double>(result.value)))
        throw NotFinite(settings.recording.axes, settings.last_state());
    }
  }
  if (settings.method != Method::explicit_steps)
    results.push_back({"solver", {{"iterations", totals.iterations}, {"residual", totals.residual}}});
  if (settings.method != Method::steady)
    results.push_back({"", {{"steps", settings.steps}, {"time_step", settings.time_step}}});
  return results;
}

void describe_conduction_results(const Job& job, Results& results) {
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
    if (group.key == "heat_flow") call(group, "heat flow inward", "W/m", false);
    if (group.key == "energy_balance")
      call(group, "energy balance",
           settings_of<ConductionSettings>(job).method == conduction::Method::steady ? "W/m" : "J/m", true);
    if (group.key == "solver" ||
        (group.key.empty() && std::ranges::count(group.values, "steps", &Result::name) != 0))
      call(group, "solver", "", true);
  }
}

}  // namespace gridkiln
