#pragma once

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

}  // namespace config
}  // namespace gridkiln
