#pragma once

#include "kernels/heat/problem.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

/// For one simulation that `is_divided`.
/// `regions` stand for those of its heaters.
std::unique_ptr<Stepper> make_divided_stepper(const heat::Problem& problem,
                                              std::span<const LazyRegion> regions,
                                              const SimulationSettings& settings, const RunContext& context);

}  // namespace gridkiln
