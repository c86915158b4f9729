#include <algorithm>

#include "runner/base/system/supervisor.hpp"
#include "runner/cli/commands.hpp"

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

}  // namespace gridkiln
