#pragma once

#include <functional>
#include <stdexcept>

#include "kernels/conduction/probe.hpp"
#include "kernels/device/device.hpp"

namespace gridkiln::conduction {

struct SolveFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Totals since the start.
struct Totals {
  Exchange heat{};  // J/m; W/m for a steady state
  std::int64_t iterations = 0;
  double residual = 0;  // the largest that a solve left, relative to its right-hand side
};

/// A body's temperatures on a device. The results do not depend on the device, or on how the steps are
/// split among calls.
class Simulation {
 public:
  /// `body` must outlive it.
  Simulation(Device device, const Body& body, std::vector<Probe> probes, Method method, SolverLimits limits);
  ~Simulation();

  /// The grid's cells, row after row. Held cells are read as they were written.
  void write(const double* field);
  void read(double* field) const;

  /// Returns the probes' temperatures, by sampled step and probe. Throws SolveFailed.
  std::vector<double> advance(std::span<const Step> steps, Totals& totals);

  /// Finds the steady state for the sources' values at time 0. Gives up, and returns false, once
  /// `is_stopped()`. Throws SolveFailed.
  bool settle(Totals& totals, const std::function<bool()>& is_stopped);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace gridkiln::conduction
