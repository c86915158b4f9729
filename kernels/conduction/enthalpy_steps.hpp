#pragma once

#include "kernels/conduction/round.hpp"

namespace gridkiln::conduction {

/// Forward Euler in the enthalpy, for a nonlinear body, with each source at its mean over the step.
class EnthalpySteps {
 public:
  static constexpr std::size_t kBytesACell = sizeof(double);  // next_

  explicit EnthalpySteps(ResidentBody& resident);

  /// Queues it.
  void take(const QueuedStep& step);

 private:
  ResidentBody& resident_;
  Buffer<double> next_;
  Buffer<int> rim_;  // the free cells that are not plain, if the others are taken in strips
};

}  // namespace gridkiln::conduction
