#pragma once

#include "kernels/conduction/beam.hpp"
#include "kernels/conduction/newton.hpp"

namespace gridkiln::conduction {

/// Steps of TR-BDF2 in the enthalpy, and the steady state, for a nonlinear body.
class NewtonSteps {
 public:
  static constexpr std::size_t kBytesACell = sizeof(double) + Newton::kBytesACell;  // given_
  static constexpr std::size_t kBytesACellInTime = sizeof(double);                  // start_

  NewtonSteps(ResidentBody& resident, SolverLimits limits);

  /// A step that does not converge is taken as two halves, and so on. That depends on nothing but the field
  /// at its start. Both throw NotConverged, and BeamAstray.
  void take(const Step& step, Totals& totals);
  bool settle(Totals& totals, const std::function<bool()>& is_stopped);

 private:
  void take_or_cut(const Step& step, int cuts, Totals& totals);
  void take_whole(const Step& step, Totals& totals);

  /// From a field at `guess`, by continuation: the loads rise from none to `values` in stages that are halved
  /// where they fail. False if it was stopped.
  bool settle_in_stages(const std::vector<double>& values, double guess, Totals& totals,
                        const std::function<bool()>& is_stopped);

  /// Adds `factor` times the beams' mean heating to `given_`, and returns their mean power.
  Exchange add_beams(double from, double to, double factor);
  /// Adds `weight` times each contact's flow to `flows_`.
  void add_flows(double weight);
  void add_heat(const std::vector<double>& values, double seconds, Totals& totals);

  ResidentBody& resident_;
  Newton newton_;
  Beams beams_;
  Buffer<double> values_;
  Buffer<double> weights_;
  Buffer<double> start_;
  Buffer<double> given_;
  Buffer<double> flows_;
  Buffer<Exchange> sums_;
};

}  // namespace gridkiln::conduction
