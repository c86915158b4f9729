#pragma once

// What went wrong in the cells, in the job's own times, places and names.
#include "kernels/conduction/beam.hpp"
#include "kernels/conduction/newton.hpp"
#include "runner/jobs/conduction/settings.hpp"

namespace gridkiln {

std::string failure_text(const ConductionSettings& settings, const conduction::NotConverged& failure);
std::string failure_text(const ConductionSettings& settings, const conduction::BeamAstray& failure);
std::string failure_text(const ConductionSettings& settings, const conduction::FlowsNotFinite& failure);

}  // namespace gridkiln
