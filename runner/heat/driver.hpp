#pragma once

#include <span>

#include "runner/plan/claim.hpp"

namespace gridkiln {

struct HeatTask {
  const PlannedJob* planned;
  Outcome* outcome;
};

/// Skips the simulations that are done, and runs the rest in batches of the same shape. Sets every outcome.
void run_heat_jobs(std::span<const HeatTask> tasks, const RunContext& context);

}  // namespace gridkiln
