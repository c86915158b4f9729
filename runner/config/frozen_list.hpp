#pragma once

#include "runner/config/job.hpp"

namespace gridkiln {

/// A job file that always loads as `jobs`, whatever becomes of the files that they were read from.
/// Image jobs must have their `frozen_inputs`.
std::string frozen_list_json(const std::vector<Job>& jobs);

}  // namespace gridkiln
