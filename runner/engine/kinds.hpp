#pragma once

#include "runner/config/loader.hpp"
#include "runner/job/kind.hpp"

namespace gridkiln {

std::span<const JobKind* const> job_kinds();

/// Of all those kinds.
const JobFormat& job_format();

}  // namespace gridkiln
