#pragma once

#include "runner/job/claim.hpp"

namespace gridkiln {

struct SimulationTask {
  const PlannedJob* planned;
  Outcome* outcome;
};

/// Skips the simulations that are done, and runs the rest in batches of the same shape. Sets every outcome.
void run_simulations(std::vector<SimulationTask> tasks, const RunContext& context);

}  // namespace gridkiln
