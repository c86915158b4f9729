#pragma once

#include "runner/job/run_context.hpp"

namespace gridkiln {

/// Skips the simulations that are done, and runs the rest in batches of the same shape. Sets every outcome.
void run_simulations(std::vector<Task> tasks, const RunContext& context);

}  // namespace gridkiln
