#pragma once

#include "runner/store/disk_space.hpp"
#include "runner/job/planned_job.hpp"
#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln {

/// Checks masks and initial files against the grid, the model's limits, and that no stranger's file stands in
/// the way.
void check_simulation(const PlannedJob& planned, const FolderView& view, CheckCache& cache,
                      Diagnostics& diagnostics);

Survey survey_simulation(const PlannedJob& planned, const PlanOptions& options);

/// What a folder's simulation owns even if its manifest is lost; nothing for other folders.
std::vector<std::string> files_of_any_simulation(const FolderView& view);

DiskNeed disk_need(const SimulationSettings& settings);

}  // namespace gridkiln
