#pragma once

#include "runner/job/planned_job.hpp"
#include "runner/jobs/simulation/settings.hpp"
#include "runner/store/disk_space.hpp"

namespace gridkiln {

/// Checks masks and initial files against the grid, the model's limits, and that no stranger's file stands in
/// the way.
void check_simulation(const PlannedJob& planned, const FolderView& view, CheckCache& cache,
                      Diagnostics& diagnostics);

Survey survey_simulation(const PlannedJob& planned, const PlanOptions& options);

DiskNeed disk_need(const SimulationSettings& settings);

}  // namespace gridkiln
