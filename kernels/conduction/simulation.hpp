#pragma once

#include <functional>

#include "kernels/conduction/enthalpy_steps.hpp"
#include "kernels/conduction/explicit_steps.hpp"
#include "kernels/conduction/implicit_steps.hpp"
#include "kernels/conduction/newton_steps.hpp"
#include "kernels/conduction/probe.hpp"

namespace gridkiln::conduction {

/// A body's temperatures, which depend neither on the device nor on how the steps are split among calls.
class Simulation {
 public:
  /// `body` must outlive it.
  Simulation(Device device, const Body& body, std::vector<Probe> probes, Method method, SolverLimits limits);
  /// Of a Cutout, for explicit steps by rounds. It samples the `watched` cells of its layout.
  Simulation(Device device, const Body& body, const ContactLists& contacts, std::span<const int> watched);

  /// What one takes on its device.
  static std::uint64_t device_bytes(GridSize grid, Method method, bool is_cubic, bool is_nonlinear = false);
  /// Beside that: the body, or the coarse levels of a plane while they are made.
  static std::uint64_t host_bytes(GridSize grid, Method method);

  /// For copying in and out, until the next step. Only free cells' values have a meaning.
  [[nodiscard]] PaddedCells<double> cells() const { return padded(resident_.field); }

  /// The highest temperatures at the end of any step. They are kept from the first call on, and take another
  /// field's memory. Write their start.
  [[nodiscard]] PaddedCells<double> peaks() {
    if (peaks_.size() == 0) peaks_ = Buffer<double>(resident_.stream, resident_.cells());
    return padded(peaks_);
  }

  /// Returns the probes' temperatures, by sampled step and probe. Throws SolveFailed or BeamAstray.
  std::vector<double> advance(std::span<const Step> steps, Totals& totals);

  // The pieces of explicit `advance`, for a caller that works on the cells between the steps.

  /// Makes room for that many sampled steps, up to the next `samples`.
  void expect_samples(std::size_t steps);
  /// It must stay until its `sums`.
  void load(const Round& round);
  /// Queues a step of that round. A sample is of its start.
  void take(std::size_t step, bool is_sampled);
  /// By step and segment.
  [[nodiscard]] std::vector<Exchange> sums() const;
  /// By sampled step and watched cell. It also brings the peaks up to date.
  std::vector<double> samples();

  /// Finds the steady state for the sources' values at time 0. Gives up, and returns false, once
  /// `is_stopped()`. Throws SolveFailed.
  bool settle(Totals& totals, const std::function<bool()>& is_stopped) {
    return resident_.body.is_nonlinear() ? made(newton_).settle(totals, is_stopped)
                                         : made(implicit_).settle(totals, is_stopped);
  }

 private:
  void make_explicit_steps();
  void raise_peaks();
  void begin_step(bool is_sampled);

  /// Made when first needed, so that setting up the solver counts as computing.
  template <class Steps>
  Steps& made(std::optional<Steps>& steps) {
    return steps ? *steps : steps.emplace(resident_, limits_);
  }

  [[nodiscard]] PaddedCells<double> padded(const Buffer<double>& field) const {
    const Layout& layout = resident_.body.layout();
    return {resident_.stream, field.data() + layout.index({}), layout.pitch, layout.layer};
  }

  ResidentBody resident_;
  std::vector<Probe> probes_;
  SolverLimits limits_;
  Buffer<int> probed_cells_;
  Buffer<double> samples_;
  std::size_t sampled_ = 0;
  Buffer<double> peaks_;
  Beams beams_{resident_.body};
  const Round* round_ = nullptr;
  Buffer<double> values_;  // that round's
  Buffer<double> weights_;
  Buffer<Exchange> sums_;
  std::optional<ExplicitSteps> explicit_;
  std::optional<ImplicitSteps> implicit_;
  std::optional<EnthalpySteps> enthalpy_;
  std::optional<NewtonSteps> newton_;
};

}  // namespace gridkiln::conduction
