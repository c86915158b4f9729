#include "runner/ranks/launcher.hpp"

#include <cstdlib>
#include <thread>

#include "runner/base/text/units.hpp"

namespace gridkiln::ranks {
namespace {

std::optional<int> count_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? parse_count(text) : std::nullopt;
}

}  // namespace

Launcher find_launcher() {
  using enum Launcher::Protocol;
  // In a Slurm job, mpiexec starts its own daemons with srun, whose counts are then not those of the ranks.
  if (const std::optional<int> tasks = count_in("OMPI_COMM_WORLD_SIZE"))
    return {pmix, *tasks, count_in("OMPI_COMM_WORLD_RANK").value_or(0)};
  if (const std::optional<int> tasks = count_in("PMI_SIZE"))
    return {pmi, *tasks, count_in("PMI_RANK").value_or(0), count_in("SLURM_STEP_NUM_TASKS") == tasks};
  const Launcher::Protocol protocol = count_in("PMIX_RANK") ? pmix : unknown;
  if (const std::optional<int> tasks = count_in("SLURM_STEP_NUM_TASKS"))
    return {protocol, *tasks, count_in("SLURM_PROCID").value_or(0), true};
  return {protocol};
}

bool speaks_for_all_tasks() {
  if (find_launcher().task == 0) return true;
  std::this_thread::sleep_for(std::chrono::seconds(2));
  return false;
}

}  // namespace gridkiln::ranks
