#pragma once

#include "runner/config/types.hpp"
#include "runner/jobs/conduction/timeline.hpp"

namespace gridkiln {

struct ConductionSettings : SimulationSettings {
  conduction::Plate<Shape> plate;  // in a steady job, each table is its last value
  conduction::Method method = conduction::Method::steady;
  conduction::SolverLimits solver;
  Timeline timeline;     // unless steady
  double time_step = 0;  // s; the longest
};

namespace config {

/// For the checks. Each takes resolved nodes, whose lengths are at most kLongestSide cells.
ConductionSettings read_conduction(const Node& section);
Shape read_shape_in_metres(const Node& shaped, double cell);

TypePtr conduction_section();

/// See Section::read.
std::shared_ptr<const ConductionSettings> check_and_read_conduction(const Node& section,
                                                                    Diagnostics& diagnostics);

}  // namespace config
}  // namespace gridkiln
