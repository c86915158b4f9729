#pragma once

#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

/// Forward Euler, with each source at its mean over the step.
class ExplicitSteps {
 public:
  static constexpr std::size_t kBytesACell = sizeof(double);  // next_

  explicit ExplicitSteps(ResidentBody& resident);

  /// Calls `before(step)` ahead of each; work that it queues sees the field at the start of that step.
  void take(std::span<const Step> steps, Totals& totals, const std::function<void(const Step&)>& before);

 private:
  ResidentBody& resident_;
  Buffer<double> next_;
  Buffer<double> values_;
  Buffer<Exchange> chunks_;
  std::vector<double> flows_;  // by contact, on the CPU
};

}  // namespace gridkiln::conduction
