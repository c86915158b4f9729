#pragma once

#include "runner/plan/claim.hpp"

namespace gridkiln {

/// Filters the inputs that are not done yet. A bad file fails alone; a fault of the job as a whole throws.
Outcome run_image_job(const PlannedJob& planned, const RunContext& context);

}  // namespace gridkiln
