#include "runner/plan/execute.hpp"

#include <algorithm>

#include "runner/image/driver.hpp"
#include "runner/plan/plan.hpp"
#include "runner/plan/sweep_table.hpp"
#include "runner/simulation/driver.hpp"
#include "runner/system/log.hpp"
#include "runner/system/resources.hpp"

namespace gridkiln {
namespace {

/// Runs one job, or the points of one sweep.
std::vector<Outcome> run_group(std::span<PlannedJob> group, const RunContext& context) {
  std::vector<Outcome> outcomes(group.size(), Outcome::done);
  std::vector<SimulationTask> simulations;
  for (std::size_t index = 0; index < group.size(); ++index) {
    PlannedJob& planned = group[index];
    const bool is_simulation = planned.job->kind != JobKind::image;
    if (is_simulation && !planned.is_dealt_to(context.options.shard)) continue;
    if (context.stop.should_stop()) {
      outcomes[index] = Outcome::stopped;
      continue;
    }
    try {
      if (planned.is_waiting) prepare_again(planned, context.options);
      if (is_simulation) {
        simulations.push_back({&planned, &outcomes[index]});
      } else {
        outcomes[index] = run_image_job(planned, context);
      }
    } catch (const std::exception& error) {
      log::error(planned.job->name + ": " + cause_of(error));
      outcomes[index] = Outcome::failed;
    }
  }
  run_simulations(simulations, context);
  return outcomes;
}

}  // namespace

Outcome execute(std::vector<PlannedJob>& plan, const RunContext& context) {
  Outcome worst = Outcome::done;
  for (auto first = plan.begin(); first != plan.end();) {
    const std::shared_ptr<const Sweep>& sweep = first->job->sweep;
    const auto end = std::find_if(first + 1, plan.end(),
                                  [&](const PlannedJob& next) { return !sweep || next.job->sweep != sweep; });
    const std::span group(first, end);
    const std::vector<Outcome> outcomes = run_group(group, context);
    worst = std::max(worst, std::ranges::max(outcomes));
    if (worst == Outcome::stopped) break;
    try {
      if (sweep && !context.options.shard && !write_sweep_table(group, outcomes, context.stop))
        return Outcome::stopped;
    } catch (const std::runtime_error& error) {
      log::error(error.what());
      worst = Outcome::failed;
    }
    first = end;
  }
  return worst;
}

}  // namespace gridkiln
