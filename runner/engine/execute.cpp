#include "runner/engine/execute.hpp"

#include <algorithm>

#include "runner/jobs/image/driver.hpp"
#include "runner/engine/plan.hpp"
#include "runner/engine/sweep_table.hpp"
#include "runner/jobs/simulation/driver.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

bool is_batch(const PlannedJob& planned) { return planned.job->kind == JobKind::image; }
bool has_begun(const PlannedJob& planned) { return planned.ownership.kind == Ownership::Kind::ours; }

/// For work beside a job's own turn, in which any fault is met again and reported.
void quietly(const PlannedJob& planned, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    log::debug(planned.job->name + ": " + cause_of(error));
  }
}

/// Under a time limit, checking one batch's old files must not keep a later batch from its new ones.
void filter_new_files_first(std::span<const PlannedJob> plan, const RunContext& context) {
  const auto archive =
      std::ranges::find_if(plan, [](const PlannedJob& one) { return is_batch(one) && has_begun(one); });
  if (archive == plan.end() || std::none_of(archive + 1, plan.end(), is_batch)) return;
  bool earlier_have_begun = true;  // or the inputs that a job waits for may be those of a stale one
  for (PlannedJob planned : plan) {
    const bool is_ready = !planned.is_waiting || earlier_have_begun;
    earlier_have_begun &= has_begun(planned);
    if (!is_batch(planned) || !is_ready || context.stop.should_stop()) continue;
    quietly(planned, [&] {
      if (planned.is_waiting) prepare_again(planned, context.options);
      if (planned.ownership.kind != Ownership::Kind::stale) filter_new_files(planned, context);
    });
  }
}

/// Nor may it start over in every run, while the jobs after it are unfinished.
void remember_checks(std::span<const PlannedJob> plan, const RunContext& context,
                     std::span<std::optional<Outcome>> known) {
  if (context.options.shard || context.options.trust == Trust::times) return;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    if (is_batch(plan[index]) && known[index].value_or(Outcome::stopped) != Outcome::stopped)
      quietly(plan[index], [&] { remember_check(plan[index], context); });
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
  if (context.stop.has_limit() && !known[0]) filter_new_files_first(plan, context);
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
  if (context.stop.has_limit() && worst == Outcome::stopped) remember_checks(plan, context, known);
  return worst;
}

}  // namespace gridkiln
