#pragma once

#include "runner/job/run_context.hpp"

namespace gridkiln {

/// Runs the jobs in order, and returns the worst outcome. A failed job does not stop the others.
/// `outcomes` has one for each job, `stopped` at first; a job to which a crashed worker gave another is not
/// run again.
Outcome execute(std::vector<PlannedJob>& plan, const RunContext& context, std::span<Outcome> outcomes);

}  // namespace gridkiln
