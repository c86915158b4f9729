#pragma once

#include "runner/config/types.hpp"
#include "runner/jobs/heat/settings.hpp"

namespace gridkiln::config {

TypePtr heat_section();

/// See Section::read.
std::shared_ptr<const HeatSettings> check_and_read_heat(const Node& heat, Diagnostics& diagnostics);

}  // namespace gridkiln::config
