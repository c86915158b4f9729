#pragma once

#include "kernels/heat/problem.hpp"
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

}  // namespace gridkiln
