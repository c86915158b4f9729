#include <algorithm>
#include <csignal>

#include "runner/base/system/log.hpp"
#include "runner/base/system/process.hpp"
#include "runner/base/system/shared_array.hpp"
#include "runner/cli/commands.hpp"
#include "runner/engine/plan.hpp"
#include "runner/job/kind.hpp"
#include "runner/ranks/world.hpp"

namespace gridkiln {

ExitCode surviving_crashes(const RunOptions& options, const std::function<ExitCode()>& work) {
  if (!options.may_fork) return work();
  return static_cast<ExitCode>(supervise([&] { return static_cast<int>(work()); }));
}

ExitCode surviving_crashes(const std::vector<Job>& jobs, const RunOptions& options,
                           const std::function<ExitCode()>& work) {
  const auto decodes = [](const Job& job) { return kind_of(job).decodes_files(job); };
  return std::ranges::any_of(jobs, decodes) ? surviving_crashes(options, work) : work();
}

ExitCode run_command(const LoadRequest& request, const RunOptions& options, ranks::World* world) {
  StopControl stop(options.max_seconds);
  catch_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);  // a reader of the log that goes away is no reason to lose work
  if (options.force && options.shard) {
    throw UsageError(
        "--force cannot be used with --shard, since one shard could remove another's work; use submit "
        "--force, or one plain run");
  }
  const std::vector<Job> jobs = job_format().load(request);
  world != nullptr ? require_divisible(jobs) : warn_if_launched_apart(jobs, options);
  RunContext context{.options = {.shard = options.shard,
                                 .force = options.force,
                                 .extends = options.extends,
                                 .forbids_feeding = options.shard.has_value(),
                                 .trust = options.trust,
                                 .waits_for_batches = stop.has_limit() || options.trust == Trust::times,
                                 .ranks = world != nullptr ? world->size() : 1},
                     .checkpoint_seconds = options.checkpoint_seconds,
                     .stop = stop,
                     .world = world};
  const SharedArray<Outcome> outcomes(jobs.size());
  std::ranges::fill(outcomes, Outcome::stopped);
  return surviving_crashes(jobs, options, [&] {
    std::vector<PlannedJob> plan = make_plan(jobs, context.options);
    context.chosen_device = choose_device(options.device);
    if (world != nullptr) call_the_roll(context);
    const Outcome outcome = execute(plan, context, outcomes);
    if (outcome != Outcome::stopped) return outcome == Outcome::done ? ExitCode::done : ExitCode::failed;
    log::info("stopped by {}; run the same command again to go on", StopControl::reason());
    return ExitCode::stopped;
  });
}

}  // namespace gridkiln
