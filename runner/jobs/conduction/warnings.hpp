#pragma once

// What is legal in a conduction job, but hardly meant, and shows only once its files are read and its cells
// cut.
#include "kernels/conduction/body.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

std::vector<std::string> geometry_warnings(const ConductionSettings& settings, const conduction::Body& body);

/// For a job that goes on from another's result.
std::vector<std::string> start_warnings(const config::Node& section, const ConductionSettings& settings,
                                        const FileNamer& locate);

/// What the steps may miss in the tables, and signs of a wrong unit or clock.
std::vector<std::string> table_warnings(const config::Node& section, const config::Tables& tables,
                                        double longest_step);

/// For Gaussian heaters that the steps cannot follow. `problem` has its tables.
std::vector<std::string> beam_warnings(const ConductionSettings& settings,
                                       const conduction::Problem& problem);

std::vector<std::string> result_warnings(const ConductionSettings& settings, const FieldSummary& last);

}  // namespace gridkiln
