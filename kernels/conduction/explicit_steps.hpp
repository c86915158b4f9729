#pragma once

#include "kernels/conduction/resident_body.hpp"
#include "kernels/conduction/simulation.hpp"

namespace gridkiln::conduction {

/// Forward Euler, with each source at its mean over the step.
class ExplicitSteps {
 public:
  explicit ExplicitSteps(ResidentBody& resident);

  /// Calls `before(step)` ahead of each, when the body's field is that of its start once the queue gets
  /// there.
  void take(std::span<const Step> steps, Totals& totals, const std::function<void(const Step&)>& before);

 private:
  /// From the body's field to `next_`; and the sums over the contacts, by chunk.
  void launch(double length, const double* values, Exchange* chunks);

  ResidentBody& resident_;
  Buffer<double> next_;
  Buffer<double> values_;
  Buffer<Exchange> chunks_;
#ifdef __CUDACC__
  /// The body's field and `next_` again, with two cells to a texel.
  std::optional<Texture> pairs_;
  std::optional<Texture> next_pairs_;
#endif
};

}  // namespace gridkiln::conduction
