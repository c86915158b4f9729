#include "runner/jobs/simulation/kind.hpp"

#include <algorithm>
#include <set>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/files/shared_syncs.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/jobs/simulation/division/parts.hpp"
#include "runner/jobs/simulation/member.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

/// Jobs are looked at, and batched, this many at a time.
constexpr std::size_t kWindow = 1024;

/// Batches grow until they keep the device busy; beyond that they only delay the first results.
constexpr std::int64_t kBatchCellsOnGpu = 1 << 26;
constexpr std::int64_t kBatchCellsAThread = 1 << 18;
constexpr std::size_t kOpenFilesAMember = 6;

struct Candidate {
  Task task;
  std::unique_ptr<Model> model;  // until its member takes it
};

std::size_t most_members_open() { return open_file_limit() / 2 / kOpenFilesAMember; }

/// Of a divided grid it asks for rank 0's share; each part checks its own when it is made. Throws
/// OutOfMemory.
void require_memory(const Model& model, int members, int parts, Device device) {
  const std::uint64_t stepping = model.stepping_bytes(members) / parts;
  if (device.is_gpu()) require_device_memory(device, stepping);
  const std::uint64_t copy = members > 1 ? model.settings().field_bytes() : 0;
  require_host_memory(members * (model.host_bytes(parts > 1) + copy) + (device.is_gpu() ? 0 : stepping));
}

/// How many of `wanted` simulations to run at once. Throws if even one does not fit.
int batch_size(const Model& model, std::size_t wanted, const RunContext& context) {
  const Device device = context.device();
  const int parts = count_parts(model.settings().grid, context);
  if (parts > 1) wanted = 1;
  const std::int64_t cells = device.is_gpu() ? kBatchCellsOnGpu : kBatchCellsAThread * thread_count();
  auto members = static_cast<int>(
      std::max<std::size_t>(1, std::min({wanted, most_members_open(),
                                         static_cast<std::size_t>(cells / model.settings().grid.cells())})));
  for (;; members /= 2) {
    try {
      require_memory(model, members, parts, device);
      return members;
    } catch (const OutOfMemory& error) {
      if (members > 1) continue;
      throw std::runtime_error(misfit_text(model.settings()) + error.what());
    }
  }
}

/// Returns the candidates whose folders another run has. It waits for a folder only when it holds no other.
std::vector<Candidate> open_and_run(std::span<Candidate> candidates, const RunContext& context) {
  const bool is_alone = candidates.size() == 1;
  RegionMaker regions;
  std::vector<std::unique_ptr<Member>> members(candidates.size());
  std::vector<char> is_open(candidates.size());
  for_each_sharing_syncs(
      candidates[0].task.planned->job->output, std::ssize(candidates), [&](std::int64_t index) {
        members[index] =
            std::make_unique<Member>(candidates[index].task, std::move(candidates[index].model), context);
        is_open[index] = members[index]->open(is_alone, regions) ? 1 : 0;
      });
  // A kill between two members' checkpoints leaves them at different states.
  std::map<std::optional<std::int64_t>, std::vector<Member*>, std::greater<>> by_start;
  std::vector<Candidate> busy;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (is_open[index] != 0) by_start[members[index]->resumed_at()].push_back(members[index].get());
    if (members[index]->is_busy() && !is_alone)
      busy.push_back({candidates[index].task, make_model(*candidates[index].task.planned->job)});
  }
  for (const auto& [start, batch] : by_start) {
    if (!context.stop.should_stop()) run_batch(batch, context);
  }
  return busy;
}

void run_alike(std::span<Candidate> alike, const RunContext& context) {
  std::vector<Candidate> busy;
  while (!alike.empty() && !context.stop.should_stop()) {
    std::size_t size = 1;
    try {
      size = batch_size(*alike[0].model, alike.size(), context);
      for (Candidate& candidate : open_and_run(alike.first(size), context))
        busy.push_back(std::move(candidate));
    } catch (const std::exception& error) {
      for (const Candidate& candidate : alike.first(size)) {
        log::error("{}: {}", candidate.task.planned->job->name, cause_of(error));
        *candidate.task.outcome = Outcome::failed;
      }
    }
    alike = alike.subspan(size);
  }
  for (Candidate& candidate : busy) run_alike({&candidate, 1}, context);
}

/// The groups that are best run at once, each on a thread and stream of its own: small simulations that share
/// no batch. One that would then outlast all the others in turn is left to all the threads.
std::set<std::size_t> best_side_by_side(std::span<const std::vector<Candidate>> groups) {
  constexpr double kCellsToKeepAThreadBusy = 1 << 14;
  struct Cost {
    double alone;
    double shared;
    std::size_t group;
  };
  std::vector<Cost> costs;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const SimulationSettings& settings = groups[index][0].model->settings();
    if (groups[index].size() > 1 || settings.grid.cells() > kBatchCellsAThread) continue;
    const auto cells = static_cast<double>(settings.grid.cells());
    const double work = cells * static_cast<double>(settings.steps);
    costs.push_back(
        {work, work / std::clamp<double>(cells / kCellsToKeepAThreadBusy, 1, thread_count()), index});
  }
  std::ranges::sort(costs, {}, &Cost::alone);
  std::size_t count = 0;
  double in_turn = 0;
  for (std::size_t at = 0; at < costs.size(); ++at) {
    in_turn += costs[at].shared;
    if (at > 0 && costs[at].alone <= in_turn) count = at + 1;
  }
  std::set<std::size_t> chosen;
  for (const Cost& cost : std::span(costs).first(count)) chosen.insert(cost.group);
  return chosen;
}

void run_groups(std::span<std::vector<Candidate>> groups, const RunContext& context) {
  const std::set<std::size_t> small =
      context.world != nullptr ? std::set<std::size_t>() : best_side_by_side(groups);
  std::uint64_t bytes = 1;
  for (const std::size_t index : small) {
    const Model& model = *groups[index][0].model;
    bytes =
        std::max(bytes, model.stepping_bytes(1) + model.host_bytes(false) + model.settings().field_bytes());
  }
  std::size_t at_once = std::min<std::size_t>(small.size(), thread_count());
  if (at_once > 1) at_once = std::min({at_once, most_members_open(), free_host_memory() / 2 / bytes});
  if (at_once > 1 && context.device().is_gpu())
    at_once = std::min(at_once, free_gpu_memory(context.device()) / 2 / bytes);
  if (at_once > 1) {
    log::debug("running {} points side by side, {} at a time", small.size(), at_once);
    const std::vector order(small.begin(), small.end());
    side_by_side(std::ssize(order), static_cast<int>(at_once),
                 [&](std::int64_t at) { run_alike(groups[order[at]], context); });
  }
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (at_once <= 1 || !small.contains(index)) run_alike(groups[index], context);
  }
}

/// Without the lock, and so also in a read-only folder.
bool is_plainly_done(const PlannedJob& planned, Trust trust) {
  if (planned.ownership.kind != Ownership::Kind::ours || is_in_use(planned.job->output)) return false;
  try {
    const FolderView view = inspect_folder(planned.job->output);
    return !view.has_work && ownership(planned.identity, view).kind == Ownership::Kind::ours &&
           is_finished(planned.job->output, view, trust);
  } catch (const FileError&) {
    return false;
  }
}

/// For all that have not begun, together. One that cannot fit even alone is refused in its own turn.
void check_disk(std::span<const Task> tasks) {
  const Job& job = *tasks[0].planned->job;
  const std::string& folder = job.sweep ? job.sweep->output : job.output;
  std::vector<DiskNeed> needs(tasks.size());
  parallel_for(std::ssize(tasks), [&](std::int64_t index) {
    const PlannedJob& planned = *tasks[index].planned;
    if (planned.ownership.kind == Ownership::Kind::ours) return;
    needs[index] = disk_need(settings_of<SimulationSettings>(*planned.job));
    needs[index].most += static_cast<double>(planned.copied_bytes);
  });
  const auto available = static_cast<double>(free_disk_space(folder));
  DiskNeed all;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (needs[index].least > available) continue;
    // Stale results give their room back.
    if (tasks[index].planned->ownership.kind == Ownership::Kind::free) all.least += needs[index].least;
    all.most += needs[index].most;
  }
  require_disk(folder, all);
  warn_if_disk_may_fill(job.sweep ? parent_of(job.name) : job.name, folder, all);
}

}  // namespace

void require_device_memory(Device device, std::uint64_t bytes) {
  if (!device.is_gpu()) return require_host_memory(bytes);
  if (const std::size_t available = free_gpu_memory(device); bytes > available)
    throw OutOfMemory("GPU", bytes, available);
}

void SimulationKind::run(std::vector<Task> tasks, const RunContext& context) const {
  const Job& job = *tasks[0].planned->job;
  const std::size_t points = tasks.size();
  if (context.world != nullptr) {
    const GridSize grid = settings_of<SimulationSettings>(job).grid;
    if (const int parts = count_parts(grid, context); parts < context.world->size())
      log::info("{}: only {} of the ranks can work, since each needs two {} of the grid", job.name, parts,
                grid.is_volume() ? "layers" : "rows");
  }
  try {
    check_disk(tasks);
  } catch (const std::runtime_error& error) {
    log::error("{}: {}", job.sweep ? parent_of(job.name) : job.name, error.what());
    for (const Task& task : tasks) *task.outcome = Outcome::failed;
    std::erase_if(tasks,
                  [](const Task& task) { return task.planned->ownership.kind != Ownership::Kind::ours; });
  }
  for (const Task& task : tasks) *task.outcome = Outcome::stopped;
  std::size_t skipped = 0;
  for (std::size_t first = 0; first < tasks.size() && !context.stop.should_stop(); first += kWindow) {
    const std::span window = std::span(tasks).subspan(first, std::min(kWindow, tasks.size() - first));
    parallel_for(std::ssize(window), [&](std::int64_t index) {
      if (is_plainly_done(*window[index].planned, context.options.trust))
        *window[index].outcome = Outcome::done;
    });
    std::vector<std::vector<Candidate>> groups;
    for (const Task& task : window) {
      if (*task.outcome == Outcome::done) {
        ++skipped;
        continue;
      }
      Candidate candidate{task, make_model(*task.planned->job)};
      const auto group = std::ranges::find_if(
          groups, [&](const auto& alike) { return alike[0].model->can_share_a_batch(*candidate.model); });
      (group != groups.end() ? *group : groups.emplace_back()).push_back(std::move(candidate));
    }
    run_groups(groups, context);
  }
  if (job.sweep) {
    const auto done =
        std::ranges::count_if(tasks, [](const Task& task) { return *task.outcome == Outcome::done; });
    log::info("{}: {} of {} points are in {} ({} already done)", parent_of(job.name), done, points,
              display_path(job.sweep->output), skipped);
  } else if (skipped != 0) {
    log::info("{}: already done in {}", job.name, display_path(job.output));
  }
}

}  // namespace gridkiln
