#pragma once

#include "runner/job/planned_job.hpp"

namespace gridkiln {

/// Checks the jobs against their inputs, their folders and each other. Writes nothing. Throws UsageError.
/// The result points into `jobs`.
std::vector<PlannedJob> make_plan(const std::vector<Job>& jobs, const PlanOptions& options);

/// Looks up the inputs of a waiting job, now that the jobs before it have run. Throws UsageError.
void prepare_again(PlannedJob& planned, const PlanOptions& options);

/// Checks every output, to see whether it is still intact.
Survey survey(const PlannedJob& planned, const PlanOptions& options);

}  // namespace gridkiln
