#pragma once

#include <string>

namespace gridkiln::report {

/// A job's JSON, laid out as people write job files: in blocks, with whatever is short on one line.
std::string settings_text(const std::string& job_json);

}  // namespace gridkiln::report
