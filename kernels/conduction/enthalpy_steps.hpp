#pragma once

#include "kernels/conduction/beam.hpp"
#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

/// Forward Euler in the enthalpy, for a nonlinear body, with each source at its mean over the step.
class EnthalpySteps {
 public:
  static constexpr std::size_t kBytesACell = sizeof(double);  // next_

  explicit EnthalpySteps(ResidentBody& resident);

  /// As ExplicitSteps::take. Throws BeamAstray.
  void take(std::span<const Step> steps, Totals& totals, const std::function<void(const Step&)>& before);

 private:
  /// Takes as many as are worth queuing together, and returns their number.
  std::size_t take_round(std::span<const Step> steps, Totals& totals,
                         const std::function<void(const Step&)>& before);

  ResidentBody& resident_;
  Beams beams_;
  Buffer<double> next_;
  Buffer<int> rim_;  // the free cells that are not plain, if the others are taken in strips
  Buffer<double> values_;
  Buffer<double> weights_;
  Buffer<Exchange> chunks_;
};

}  // namespace gridkiln::conduction
