#pragma once

#include "kernels/conduction/measures.hpp"
#include "kernels/conduction/simulation.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

/// All but the probes. Throws NotFinite.
Conclusion conduction_results(const ConductionSettings& settings, const conduction::Body& body,
                              const conduction::Measures& measures, const conduction::Totals& totals);

/// Gives the same their titles and units.
void describe_conduction_results(const Job& job, Results& results);

}  // namespace gridkiln
