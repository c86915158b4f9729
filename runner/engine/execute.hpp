#pragma once

#include "runner/job/claim.hpp"

namespace gridkiln {

/// Runs the jobs in order, and returns the worst outcome. A failed job does not stop the others.
/// `known` has a place for each job; one that a crashed worker has already filled in is not run again.
Outcome execute(std::vector<PlannedJob>& plan, const RunContext& context,
                std::span<std::optional<Outcome>> known);

}  // namespace gridkiln
