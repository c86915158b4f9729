
#include <algorithm>

#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/engine/plan.hpp"
#include "runner/job/kind.hpp"

namespace gridkiln {
namespace {

bool is_batch(const PlannedJob& planned) { return planned.has_items; }
bool has_begun(const PlannedJob& planned) { return planned.ownership.kind == Ownership::Kind::ours; }

/// For work beside a job's own turn, in which any fault is met again and reported.
void quietly(const PlannedJob& planned, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    log::debug("{}: {}", planned.job->name, cause_of(error));
  }
}

/// Under a time limit, checking one batch's old files must not keep a later batch from its new ones.
void run_new_items_first(std::span<const PlannedJob> plan, const RunContext& context) {
  const auto archive =
      std::ranges::find_if(plan, [](const PlannedJob& one) { return is_batch(one) && has_begun(one); });
  if (archive == plan.end() || std::none_of(archive + 1, plan.end(), is_batch)) return;
  bool earlier_have_begun = true;  // or the inputs that a job waits for may be those of a stale one
  for (PlannedJob planned : plan) {
    // A fresh folder's identity must not be taken from a named file that an earlier job may yet redo.
    const bool is_ready =
        !planned.is_waiting || (earlier_have_begun && (has_begun(planned) || planned.identity.files.empty()));
    earlier_have_begun &= has_begun(planned);
    if (!is_batch(planned) || !is_ready || context.stop.should_stop()) continue;
    quietly(planned, [&] {
      if (planned.is_waiting) prepare_again(planned, context.options);
      if (planned.ownership.kind != Ownership::Kind::stale)
        kind_of(*planned.job).run_new_items(planned, context);
    });
  }
}

/// Nor may it start over in every run, while the jobs after it are unfinished.
void remember_checks(std::span<const PlannedJob> plan, const RunContext& context,
                     std::span<Outcome> outcomes) {
  if (context.options.shard || context.options.trust == Trust::times) return;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    if (is_batch(plan[index]) && !plan[index].is_waiting && outcomes[index] != Outcome::stopped)
      quietly(plan[index], [&] { kind_of(*plan[index].job).remember_check(plan[index], context); });
  }
}

/// False, and the job still waits, if its inputs turn out to be wrong now that they are written.
bool prepare_if_waiting(PlannedJob& planned, const PlanOptions& options) {
  try {
    if (planned.is_waiting) prepare_again(planned, options);
    return true;
  } catch (const UsageError& error) {
    for (const std::string& line : split(error.what(), '\n')) log::error("{}: {}", planned.job->name, line);
  } catch (const std::exception& error) {
    log::error("{}: {}", planned.job->name, cause_of(error));
  }
  planned.is_waiting = true;
  return false;
}

/// Runs one job, or the points of one sweep.
void run_group(std::span<PlannedJob> group, const RunContext& context, std::span<Outcome> outcomes) {
  std::vector<Task> tasks;
  for (std::size_t index = 0; index < group.size(); ++index) {
    PlannedJob& planned = group[index];
    if (!planned.has_items && !planned.is_dealt_to(context.options.shard)) {
      outcomes[index] = Outcome::done;
    } else if (!context.stop.should_stop()) {
      if (!prepare_if_waiting(planned, context.options)) outcomes[index] = Outcome::failed;
      if (outcomes[index] == Outcome::stopped) tasks.push_back({&planned, &outcomes[index]});
    }
  }
  if (!tasks.empty()) kind_of(*group[0].job).run(std::move(tasks), context);
}

}  // namespace

Outcome execute(std::vector<PlannedJob>& plan, const RunContext& context, std::span<Outcome> outcomes) {
  if (context.stop.has_limit() && outcomes[0] == Outcome::stopped) run_new_items_first(plan, context);
  Outcome worst = Outcome::done;
  for (auto first = plan.begin(); first != plan.end();) {
    const std::shared_ptr<const Sweep>& sweep = first->job->sweep;
    const auto end = first + std::max<std::ptrdiff_t>(1, first->sweep_points);
    const std::span group(first, end);
    const std::span of_group = outcomes.subspan(first - plan.begin(), group.size());
    run_group(group, context, of_group);
    worst = std::max(worst, std::ranges::max(of_group));
    if (worst == Outcome::stopped) break;
    try {
      if (sweep && !context.options.shard && !write_sweep_table(group, of_group, context.stop))
        return Outcome::stopped;
    } catch (const std::runtime_error& error) {
      log::error("{}", error.what());
      worst = Outcome::failed;
    }
    first = end;
  }
  if (context.stop.has_limit() && worst == Outcome::stopped) remember_checks(plan, context, outcomes);
  return worst;
}

}  // namespace gridkiln
