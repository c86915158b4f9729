#pragma once

#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln {

/// What a start file that a `conduction` job wrote says of that job.
struct EarlierRun {
  double end_time = 0;  // s
  std::string temperature_unit;
  std::vector<double> sizes;  // m, by axis; 0 where it has a single cell, whose centre does not tell
};

/// Nothing for any other file.
std::optional<EarlierRun> read_earlier_run(const std::string& path);

}  // namespace gridkiln
