#pragma once

#include <span>

#include "runner/job/run_context.hpp"

namespace gridkiln {

/// A row for each point, with the results in its manifest, and the sweep's report. Leaves equal files alone.
/// False if the run was stopped while it waited for the folder.
bool write_sweep_table(std::span<const PlannedJob> points, std::span<const Outcome> outcomes,
                       const StopControl& stop);

}  // namespace gridkiln
