#include <algorithm>
#include <csignal>

#include "kernels/device/parallel.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/units.hpp"
#include "runner/cli/commands.hpp"
#include "runner/ranks/crew.hpp"
#include "runner/ranks/launcher.hpp"

namespace gridkiln {
namespace {

constexpr const char* kRollCall = "roll call";

/// Answers with its rank's device, or fails with the reason why it has none.
class DeviceReport final : public ranks::Worker {
 public:
  explicit DeviceReport(std::function<const ChosenDevice&()> device) : device_(std::move(device)) {}
  void obey(ranks::Message& /*order*/, ranks::Message& answer) override {
    const ChosenDevice& chosen = device_();
    answer.put(device_text(chosen), chosen.device.is_gpu(), why_on_cpu());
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

void warn_if_launched_apart(const std::vector<Job>& jobs, const RunOptions& options) {
  const ranks::Launcher launcher = ranks::find_launcher();
  const auto is_divisible = [](const Job& job) { return kind_of(job).why_not_divisible(job).empty(); };
  if (launcher.tasks > 1 && launcher.task == 0 && !options.shard && std::ranges::all_of(jobs, is_divisible))
    log::warn("{} tasks were started, but each runs alone; give --mpi to divide a simulation among them",
              launcher.tasks);
}

void call_the_roll(const RunContext& context) {
  DeviceReport own(context.chosen_device);
  ranks::Crew crew(*context.world, context.world->size(), kRollCall, own);
  bool has_gpu = false;
  std::vector<std::string> fallbacks;
  try {
    for (int rank = 0; ranks::Message& answer : crew.ask_all({})) {
      log::debug("rank {} has {}", rank, answer.next<std::string>());
      has_gpu |= answer.next<bool>();
      if (const auto cause = answer.next<std::string>(); !cause.empty())
        fallbacks.push_back(ranks::of_rank(rank, cause));
      ++rank;
    }
  } catch (const std::runtime_error& error) {
    throw DeviceUnusable(error.what());
  }
  if (has_gpu && !fallbacks.empty()) {
    log::warn("the GPUs will wait for {} on the CPU, which --device gpu would refuse; {}",
              counted(fallbacks.size(), "rank"), fallbacks[0]);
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
