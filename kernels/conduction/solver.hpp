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

  /// Those of a run. They stay on the device, so that iterations can be queued without waiting.
  struct Scalars {
    double unit = 1;
    double target = 0;
    std::int64_t iterations_left = 0;
    bool has_ended = false;  // later iterations change nothing
    double rho = 0;
    double beta = 0;
    double alpha = 0;
    double unscaled_alpha = 0;
  };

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
  void queue_iteration(double shift);

  const ResidentBody& resident_;
  SolverLimits limits_;
  Multigrid multigrid_;
  Buffer<double> direction_;
  Buffer<Scalars> scalars_;
  QueuedSummer sum_;
  Summer<Sums<7>> sums_;
  Replay replay_;
  std::array<std::int64_t, 2> last_runs_{1, 1};  // their iterations
};

}  // namespace gridkiln::conduction
