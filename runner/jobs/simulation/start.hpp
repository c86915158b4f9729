#pragma once

// The first state.
#include "runner/jobs/simulation/field.hpp"
#include "runner/jobs/simulation/regions.hpp"

namespace gridkiln {

/// Cells without a value are NaN if the job has holes, and otherwise refused. Throws std::runtime_error, with
/// the cause, for a file that does not suit the grid.
void check_start_file(const std::string& path, const SimulationSettings& settings, int parts);

/// State 0, without the heaters.
struct Start {
  Field field;
  TemperatureRange range;  // of the temperatures given for it
};

/// `settings` must outlive it. Of a large file, the host holds all only if the grid is not divided into
/// `parts`.
Start make_start(const SimulationSettings& settings, RegionMaker& regions, const FileNamer& locate,
                 int parts);

}  // namespace gridkiln
