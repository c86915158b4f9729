#pragma once

#include <span>

#include "runner/heat/member.hpp"

namespace gridkiln {

/// Whether two simulations can advance in step, in the same kernel launches.
bool can_share_a_batch(const HeatSettings& a, const HeatSettings& b);

/// Runs open members that can share a batch and start from the same state, to their end or to a stop.
void run_batch(std::span<Member* const> members, const RunContext& context);

}  // namespace gridkiln
