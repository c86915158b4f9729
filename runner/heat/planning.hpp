#pragma once

#include "runner/plan/planned_job.hpp"
#include "runner/spec/heat_settings.hpp"

namespace gridkiln {

/// Checks masks and initial files against the grid, and that no stranger's file stands in the way.
void check_heat_job(const PlannedJob& planned, const FolderView& view, CheckCache& cache,
                    Diagnostics& diagnostics);

Survey survey_heat_job(const PlannedJob& planned, const std::optional<Shard>& shard);

/// What a folder's simulation owns even if its manifest is lost; nothing for other folders.
std::vector<std::string> files_of_any_simulation(const FolderView& view);

std::uint64_t field_bytes(const HeatSettings& settings);

/// The bytes that `members` such simulations take on the device that steps them.
std::uint64_t stepping_bytes(const HeatSettings& settings, int members);

/// Uncompressed; at most the largest number that fits.
std::uint64_t snapshot_bytes(const HeatSettings& settings);

}  // namespace gridkiln
