#pragma once

#include <limits>
#include <string>
#include <vector>

#include "runner/base/files/scratch_folder.hpp"
#include "runner/job/run_context.hpp"

namespace gridkiln {

struct Findings {
  std::vector<std::string> differences;
  std::vector<std::string> not_comparable;
};

/// What outlives a worker's crash.
struct Rerun {
  explicit Rerun(StopControl& stop)
      : context{.options = {}, .checkpoint_seconds = std::numeric_limits<double>::infinity(), .stop = stop} {}

  RunContext context;
  ScratchFolder scratch{"rerun"};
};

/// Checks a job's or a sweep's folder against its manifest or table, and against a rerun if there is one.
Findings verify_folder(const std::string& folder, const Rerun* rerun);

/// The folders of jobs and sweeps in and below `top`, sorted, and each once. Follows symbolic links.
std::vector<std::string> find_result_folders(const std::string& top);

/// Whether the folder has a sweep's table, or ought to have.
bool is_sweep_folder(const std::string& folder);

/// A sentence for each row that its point's manifest does not bear out, and for a missing or damaged report.
std::vector<std::string> check_sweep_table(const std::string& folder);

}  // namespace gridkiln
