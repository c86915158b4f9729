#pragma once

#include "runner/plan/claim.hpp"

namespace gridkiln {

/// Runs the jobs in order, and returns the worst outcome. A failed job does not stop the others.
Outcome execute(std::vector<PlannedJob>& plan, const RunContext& context);

}  // namespace gridkiln
