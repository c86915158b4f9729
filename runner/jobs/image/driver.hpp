#pragma once

#include "runner/job/claim.hpp"

namespace gridkiln {

/// Filters the new inputs, and then checks the others and redoes those that need it. A bad file fails alone.
/// Reports every failure.
Outcome run_image_job(const PlannedJob& planned, const RunContext& context);

/// Only the first part, which leaves the job unfinished if there was any.
void filter_new_files(const PlannedJob& planned, const RunContext& context);

/// For a finished batch whose command stops in a later job, so that the next run goes on there.
void mark_batch_checked(const PlannedJob& planned, const RunContext& context);

}  // namespace gridkiln
