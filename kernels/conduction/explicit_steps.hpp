#pragma once

#include "kernels/conduction/alike_runs.hpp"
#include "kernels/conduction/round.hpp"

namespace gridkiln::conduction {

/// Forward Euler, with each source at its mean over the step.
class ExplicitSteps {
 public:
  static constexpr std::size_t kBytesACell = sizeof(double);  // next_

  explicit ExplicitSteps(ResidentBody& resident);

  /// Queues it.
  void take(const QueuedStep& step);

 private:
  ResidentBody& resident_;
  Buffer<double> next_;
  std::vector<double> flows_;   // by contact, on the CPU
  std::vector<AlikeRun> runs_;  // on the CPU
};

}  // namespace gridkiln::conduction
