#pragma once

#include "kernels/conduction/simulation.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/store/results.hpp"

namespace gridkiln {

/// In J/m, or W/m for a steady state.
struct EnergyBalance {
  double edges = 0;
  double heaters = 0;
  double stored = 0;
  double moved = 0;  // half the sum of all that was given and taken, by contacts, heaters and cells
  double error = 0;  // relative to that
};

/// Those beyond the temperatures. `flows` are by Side. Throws NotFinite.
Results conduction_results(const ConductionSettings& settings, const std::array<double, 4>& flows,
                           const EnergyBalance& balance, const conduction::Totals& totals);

/// Gives the same their titles and units.
void describe_conduction_results(const Job& job, Results& results);

}  // namespace gridkiln
