#pragma once

#include "kernels/conduction/solver.hpp"

namespace gridkiln::conduction {

/// Steps of TR-BDF2, and the steady state, for a linear body.
class ImplicitSteps {
 public:
  static constexpr std::size_t kBytesACell = 2 * sizeof(double);  // start_ and anchor_, beside the solver's

  ImplicitSteps(ResidentBody& resident, SolverLimits limits)
      : resident_(resident), solver_(resident, limits) {}

  void take(const Step& step, Totals& totals);
  bool settle(Totals& totals, const std::function<bool()>& is_stopped);

 private:
  void take_whole(const Step& step, Totals& totals);

  template <class At>
  void add_heat(const At& field, const std::vector<double>& values, double seconds, Totals& totals);

  ResidentBody& resident_;
  Solver solver_;
  Buffer<double> values_;
  Buffer<double> start_;
  Buffer<double> anchor_;
  Buffer<Exchange> sums_;
};

}  // namespace gridkiln::conduction
