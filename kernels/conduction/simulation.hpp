#pragma once

#include <functional>

#include "kernels/conduction/explicit_steps.hpp"
#include "kernels/conduction/implicit_steps.hpp"
#include "kernels/conduction/probe.hpp"

namespace gridkiln::conduction {

/// A body's temperatures, which depend neither on the device nor on how the steps are split among calls.
class Simulation {
 public:
  /// `body` must outlive it.
  Simulation(Device device, const Body& body, std::vector<Probe> probes, Method method, SolverLimits limits);

  /// What one takes on its device.
  static std::uint64_t device_bytes(GridSize grid, Method method, bool is_cubic);
  /// Beside that: the body, or the coarse levels of a plane while they are made.
  static std::uint64_t host_bytes(GridSize grid, Method method);

  /// For copying in and out, until the next step. Cells that are not free are read as they were written.
  [[nodiscard]] PaddedCells<double> cells() const {
    const Layout& layout = resident_.body.layout();
    return {resident_.stream, resident_.field.data() + layout.index({}), layout.pitch, layout.layer};
  }

  /// Returns the probes' temperatures, by sampled step and probe. Throws SolveFailed.
  std::vector<double> advance(std::span<const Step> steps, Totals& totals);

  /// Finds the steady state for the sources' values at time 0. Gives up, and returns false, once
  /// `is_stopped()`. Throws SolveFailed.
  bool settle(Totals& totals, const std::function<bool()>& is_stopped) {
    return implicit().settle(totals, is_stopped);
  }

 private:
  /// Made when first needed, so that setting up the solver counts as computing.
  ImplicitSteps& implicit() { return implicit_ ? *implicit_ : implicit_.emplace(resident_, limits_); }

  ResidentBody resident_;
  std::vector<Probe> probes_;
  SolverLimits limits_;
  Buffer<int> probed_cells_;
  Buffer<double> samples_;
  std::optional<ExplicitSteps> explicit_;
  std::optional<ImplicitSteps> implicit_;
};

}  // namespace gridkiln::conduction
