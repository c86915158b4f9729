#pragma once

#include "kernels/heat/problem.hpp"
#include "runner/config/types.hpp"
#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln {

struct TimedPatch : Patch {
  std::int64_t from = 0;
  std::int64_t until = heat::kForever;
};

struct HeatSettings : SimulationSettings {
  double k = 0;
  heat::Edges edges;
  std::vector<TimedPatch> heaters;
  std::vector<Cell> probes;
};

namespace config {

TypePtr heat_section();

/// See Section::read.
std::shared_ptr<const HeatSettings> check_and_read_heat(const Node& heat, Diagnostics& diagnostics);

}  // namespace config
}  // namespace gridkiln
