#pragma once

#include <span>

#include "runner/jobs/simulation/member.hpp"

namespace gridkiln {

/// Runs open members that can share a batch and start from the same state, to their end or to a stop.
void run_batch(std::span<Member* const> members, const RunContext& context);

}  // namespace gridkiln
