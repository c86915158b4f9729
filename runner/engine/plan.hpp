#pragma once

#include <span>

#include "runner/job/planned_job.hpp"
#include "runner/job/run_context.hpp"

namespace gridkiln {

/// Checks the jobs against their inputs, their folders and each other. Writes nothing. Throws UsageError.
/// The result points into `jobs`.
std::vector<PlannedJob> make_plan(const std::vector<Job>& jobs, const PlanOptions& options);

/// Looks up the inputs of a waiting job, now that the jobs before it have run. Throws UsageError.
void prepare_again(PlannedJob& planned, const PlanOptions& options);

/// Checks every output, to see whether it is still intact.
Survey survey(const PlannedJob& planned, const PlanOptions& options);

/// Runs the jobs in order, and returns the worst outcome. A failed job does not stop the others.
/// `outcomes` has one for each job; only those that still say `stopped` after a crash are run again.
Outcome execute(std::vector<PlannedJob>& plan, const RunContext& context, std::span<Outcome> outcomes);

/// A row for each point, with the results in its manifest, and the sweep's report. Leaves equal files alone.
/// False if the run was stopped while it waited for the folder.
bool write_sweep_table(std::span<const PlannedJob> points, std::span<const Outcome> outcomes,
                       const StopControl& stop);

}  // namespace gridkiln
