#pragma once

#include "kernels/conduction/multigrid.hpp"
#include "kernels/device/ordered_sum.hpp"

namespace gridkiln::conduction {

/// In each free cell, the gain equals `shift` times its capacity times its rise above `anchor`.
struct Equations {
  const double* values;  // of the sources, on the device
  double shift = 0;
  View anchor = {};  // none without a shift
  View start = {};   // of the time step; none without a shift
};

/// Conjugate gradients, preconditioned by multigrid.
class Solver {
 public:
  static constexpr std::size_t kBytesACell = sizeof(double) + Multigrid::kBytesACell;  // direction_

  Solver(const ResidentBody& resident, SolverLimits limits);

  /// Improves the body's field until the true residual is within the tolerance of both the right-hand side
  /// and the first residual, and heat is conserved; or until the residual is no more than
  /// rounding the temperatures to doubles may leave. Adds to the totals'
  /// iterations and residual. False if it was stopped. Throws SolveFailed.
  bool solve(const Equations& equations, Totals& totals, const std::function<bool()>& is_stopped = nullptr);

 private:
  struct Residual;
  /// Leaves the residual, times `unit`, for `iterate`.
  Residual measure(const Equations& equations, double unit);

  /// One run from the residual that `measure` left, down to a norm of `target`.
  bool iterate(double shift, double unit, double target, std::int64_t& iterations,
               const std::function<bool()>& is_stopped);

  const ResidentBody& resident_;
  SolverLimits limits_;
  Multigrid multigrid_;
  Buffer<double> direction_;
  Summer<double> sum_;
  Summer<Sums<7>> sums_;
};

}  // namespace gridkiln::conduction
