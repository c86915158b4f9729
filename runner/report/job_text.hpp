#pragma once

// What a page takes from a job's JSON, which is the same for every kind of job.
#include <string>
#include <vector>

namespace gridkiln::report {

/// Laid out as people write job files: in blocks, with whatever is short on one line.
std::string settings_text(const std::string& job_json);

struct Marker {
  std::string name;
  double x = 0;  // in cells or metres
  double y = 0;
};

/// Of a simulation.
std::vector<Marker> probe_markers(const std::string& job_json);

}  // namespace gridkiln::report
