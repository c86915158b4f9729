#include <csignal>

#include "kernels/device/parallel.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/cli/commands.hpp"
#include "runner/ranks/crew.hpp"

namespace gridkiln {
namespace {

constexpr const char* kRollCall = "roll call";

/// Answers with its rank's device, or fails with the reason why it has none.
class DeviceReport final : public ranks::Worker {
 public:
  explicit DeviceReport(std::function<const ChosenDevice&()> device) : device_(std::move(device)) {}
  void obey(ranks::Message& /*order*/, ranks::Message& answer) override {
    answer.put(device_text(device_()));
  }

 private:
  std::function<const ChosenDevice&()> device_;
};

ExitCode follow_rank_0(ranks::World& world, const RunOptions& options) {
  std::signal(SIGPIPE, SIG_IGN);
  std::function<const ChosenDevice&()> chosen;
  const auto device = [&]() -> const ChosenDevice& {
    if (!chosen) chosen = choose_device(options.device, world.seat().on_node);
    return chosen();
  };
  return static_cast<ExitCode>(
      ranks::follow(world, [&](const std::string& trade) -> std::unique_ptr<ranks::Worker> {
        for (const JobKind* kind : job_kinds()) {
          if (trade == kind->name) return kind->make_worker(world, device().device);
        }
        return std::make_unique<DeviceReport>(device);
      }));
}

}  // namespace

void require_divisible(const std::vector<Job>& jobs) {
  Diagnostics diagnostics;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    const std::string obstacle = kind_of(job).why_not_divisible(job);
    if (obstacle.empty()) continue;
    diagnostics.add(job.where, obstacle +
                                   " cannot be divided among ranks; spread a sweep's points or a batch's "
                                   "images with --shard or submit --shards, or run it without --mpi");
    while (job.sweep && index + 1 < jobs.size() && jobs[index + 1].sweep == job.sweep) ++index;
  }
  diagnostics.throw_if_any();
}

void call_the_roll(const RunContext& context) {
  DeviceReport own(context.chosen_device);
  ranks::Crew crew(*context.world, context.world->size(), kRollCall, own);
  try {
    for (int rank = 0; ranks::Message& answer : crew.ask_all({}))
      log::debug("rank {} has {}", rank++, answer.next<std::string>());
  } catch (const std::runtime_error& error) {
    throw DeviceUnusable(error.what());
  }
  log::info("dividing each simulation among {} ranks, through {}", context.world->size(),
            context.world->library());
}

ExitCode mpi_command(const LoadRequest& request, RunOptions options) {
  std::optional<ranks::World> world;
  try {
    world.emplace();
  } catch (const ranks::MpiUnusable& error) {
    if (ranks::speaks_for_all_tasks()) log::error("{}", error.what());
    return ExitCode::usage;
  }
  if (world->size() == 1) {
    world.reset();
    return run_command(request, options);
  }
  if (options.threads == 0) set_thread_count(usable_cpus("", world->seat().sharing_cpus));
  if (world->rank() > 0) {
    log::keep_to_errors();
    return follow_rank_0(*world, options);
  }
  options.may_fork = false;  // MPI would not follow into a worker
  const ExitCode code = reporting_failures([&] { return run_command(request, options, &*world); });
  ranks::dismiss_followers(*world, static_cast<int>(code));
  return code;
}

}  // namespace gridkiln
