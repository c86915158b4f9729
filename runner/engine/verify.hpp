#pragma once

#include <limits>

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

/// Checks a job's or a sweep's folder against its manifest or table; and against a rerun, unless that is
/// null.
Findings verify_folder(const std::string& folder, const Rerun* rerun);

}  // namespace gridkiln
