#pragma once

#include "kernels/conduction/multigrid.hpp"
#include "kernels/device/ordered_sum.hpp"

namespace gridkiln::conduction {

/// In each free cell, the gain and `given` together equal `shift` times the heat that it holds.
struct Balance {
  const double* values;  // of the sources, on the device
  double shift = 0;
  View given = {};  // W
};

struct NotConverged : SolveFailed {
  using SolveFailed::SolveFailed;
  Cell cell;  // with the largest residual
  double temperature = 0;
  double time = 0;  // at the start of the step
  double step = 0;  // its length, after the last cut
};

/// Newton's method for a nonlinear body, in the potentials. There the Jacobian is the linear body's matrix
/// but for its diagonal and for faces between materials, which make it unsymmetric. So BiCGStab solves it,
/// roughly, with the linear body's multigrid as a left preconditioner.
class Newton {
 public:
  static constexpr std::size_t kBytesACell = 8 * sizeof(double) + Multigrid::kBytesACell;

  Newton(const ResidentBody& resident, SolverLimits limits);

  /// As Solver::solve, and to the same criteria. The result depends on nothing but the field and the balance.
  /// Throws FlowsNotFinite if that cannot start, and NotConverged.
  bool solve(const Balance& balance, int most_iterations, Totals& totals,
             const std::function<bool()>& is_stopped = nullptr);

 private:
  struct Residual;
  /// Leaves the residual with the multigrid, and the Jacobian's own part in `diagonal_`.
  Residual measure(const Balance& balance);

  /// From that residual to `correction_`, until the error falls to `gain` of it or `cycles` reaches the
  /// limit. False if it was stopped.
  bool correct(const Balance& balance, double gain, std::int64_t& cycles,
               const std::function<bool()>& is_stopped);

  [[noreturn]] void give_up(const std::string& cause) const;

  const ResidentBody& resident_;
  SolverLimits limits_;
  Multigrid multigrid_;
  Replay cycle_;
  Buffer<double> diagonal_;
  Buffer<double> storage_;  // the diagonal that the multigrid has
  bool has_storage_ = false;
  Buffer<double> correction_;
  Buffer<double> last_move_;
  Buffer<double> r_;
  Buffer<double> shadow_;
  Buffer<double> p_;
  Buffer<double> v_;
  Summer<Sums<2>> pair_;
  Summer<Sums<8>> sums_;
};

}  // namespace gridkiln::conduction
