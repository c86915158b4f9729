#include "runner/plan/execute.hpp"

#include <algorithm>

#include "runner/image/driver.hpp"
#include "runner/plan/plan.hpp"
#include "runner/plan/sweep_table.hpp"
#include "runner/simulation/driver.hpp"
#include "runner/system/log.hpp"
#include "runner/system/resources.hpp"
#include "runner/text/strings.hpp"

namespace gridkiln {
namespace {

/// Under a time limit, checking one batch's old files must not keep a later batch from its new ones.
void filter_new_files_first(std::span<const PlannedJob> plan, const RunContext& context) {
  const auto is_batch = [](const PlannedJob& planned) { return planned.job->kind == JobKind::image; };
  const auto has_begun = [](const PlannedJob& planned) {
    return planned.ownership.kind == Ownership::Kind::ours;
  };
  if (!context.stop.has_limit() || std::ranges::count_if(plan, is_batch) < 2 ||
      !std::ranges::all_of(plan, has_begun))
    return;
  for (PlannedJob planned : plan) {
    if (!is_batch(planned) || context.stop.should_stop()) continue;
    try {
      if (planned.is_waiting) prepare_again(planned, context.options);
      if (has_begun(planned)) filter_new_files(planned, context);
    } catch (const std::exception& error) {
      log::debug(planned.job->name + ": " + cause_of(error));  // it is reported in the job's own turn
    }
  }
}

/// Runs one job, or the points of one sweep.
std::vector<Outcome> run_group(std::span<PlannedJob> group, const RunContext& context,
                               std::span<std::optional<Outcome>> known) {
  std::vector<Outcome> outcomes(group.size(), Outcome::done);
  std::vector<SimulationTask> simulations;
  for (std::size_t index = 0; index < group.size(); ++index) {
    PlannedJob& planned = group[index];
    const bool is_simulation = planned.job->kind != JobKind::image;
    if (is_simulation && !planned.is_dealt_to(context.options.shard)) continue;
    if (!known[index] && context.stop.should_stop()) known[index] = Outcome::stopped;
    try {
      if (planned.is_waiting && known[index] != Outcome::stopped) prepare_again(planned, context.options);
      if (!known[index] && is_simulation) simulations.push_back({&planned, &outcomes[index]});
      if (!known[index] && !is_simulation) known[index] = run_image_job(planned, context);
    } catch (const UsageError& error) {
      for (const std::string& line : split(error.what(), '\n')) log::error(planned.job->name + ": " + line);
      known[index] = Outcome::failed;
    } catch (const std::exception& error) {
      log::error(planned.job->name + ": " + cause_of(error));
      known[index] = Outcome::failed;
    }
    outcomes[index] = known[index].value_or(Outcome::done);
  }
  run_simulations(std::move(simulations), context);
  std::ranges::copy(outcomes, known.begin());
  return outcomes;
}

}  // namespace

Outcome execute(std::vector<PlannedJob>& plan, const RunContext& context,
                std::span<std::optional<Outcome>> known) {
  if (!known[0]) filter_new_files_first(plan, context);
  Outcome worst = Outcome::done;
  for (auto first = plan.begin(); first != plan.end();) {
    const std::shared_ptr<const Sweep>& sweep = first->job->sweep;
    const auto end = first + std::max<std::ptrdiff_t>(1, first->sweep_points);
    const std::span group(first, end);
    const std::vector<Outcome> outcomes = run_group(group, context, known.subspan(first - plan.begin()));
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
