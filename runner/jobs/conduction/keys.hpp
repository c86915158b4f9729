#pragma once

#include "runner/config/types.hpp"
#include "runner/jobs/conduction/settings.hpp"

namespace gridkiln::config {

TypePtr conduction_section();

/// See Section::read.
std::shared_ptr<const ConductionSettings> check_and_read_conduction(const Node& section,
                                                                    Diagnostics& diagnostics);

}  // namespace gridkiln::config
