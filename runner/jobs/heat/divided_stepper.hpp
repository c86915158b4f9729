#pragma once

#include "kernels/heat/problem.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

/// For one simulation that `is_divided`.
std::unique_ptr<Stepper> make_divided_stepper(const heat::Problem& problem,
                                              const SimulationSettings& settings, const RunContext& context);

}  // namespace gridkiln
