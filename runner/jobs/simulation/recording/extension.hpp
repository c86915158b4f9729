#pragma once

#include "runner/job/claim.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

/// Leaves in a folder that holds the same job with other steps what a checkpoint of this job would have left,
/// as far as the earlier one came and its files are intact. The folder stays the earlier job's until the
/// claim begins, and after a kill before that this can be done again. `default_range` gives that of the
/// frames.
void extend_earlier_run(Claim& claim, const Identity& identity, const Model& model,
                        const std::function<TemperatureRange()>& default_range);

}  // namespace gridkiln
