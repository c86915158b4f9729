#pragma once

#include "kernels/conduction/divided_sums.hpp"
#include "kernels/conduction/round.hpp"
#include "runner/jobs/simulation/division/parts.hpp"

namespace gridkiln {

/// Explicit steps of a body that `is_divided`. Rank 0 keeps the body and its tables, and tells the parts what
/// the sources give in each step.
class DividedBody {
 public:
  /// The arguments must outlive it.
  DividedBody(const conduction::Body& body, const std::vector<conduction::Probe>& probes,
              const SimulationSettings& settings, const RunContext& context);

  [[nodiscard]] Parts& parts() { return parts_; }

  /// What held cells are read as from now on, by source; see Body::hold.
  void hold(const std::vector<double>& values, const std::vector<double>& peaks);

  /// As Simulation::advance.
  std::vector<double> advance(std::span<const conduction::Step> steps, conduction::Totals& totals);

 private:
  const conduction::Body& body_;
  conduction::Beams beams_;
  Division division_;
  conduction::DividedSums sums_;
  Parts parts_;
};

}  // namespace gridkiln
