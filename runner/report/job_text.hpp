#pragma once

// What a page takes from a job's JSON, which is the same for every kind of job.
#include <string>

namespace gridkiln::report {

/// Laid out as people write job files: in blocks, with whatever is short on one line.
std::string settings_text(const std::string& job_json);

}  // namespace gridkiln::report
