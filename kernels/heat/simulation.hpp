#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/heat/backend.hpp"

namespace gridkiln::heat {

/// The `best_stride` of such a simulation.
inline int steps_a_pass(Device device, GridSize grid) {
  return !grid.is_volume() ? kHalo : device.is_gpu() ? kVolumeHalo : 1;
}

/// A batch of same-sized heat problems that advance together. The results do not depend on the device,
/// on the batch, or on how the steps are split among calls.
template <class Real>
class Simulation {
 public:
  Simulation(Device device, GridSize grid, std::vector<Problem> problems, GpuOverrides overrides = {});

  /// For copying in and out, until the next step.
  [[nodiscard]] PaddedCells<Real> cells(int member) const { return backend_->cells(member); }

  /// Takes what was written as state `state`, and stamps the heaters onto it.
  void start(std::int64_t state);

  /// Steps on to state `target`. Returns the probe values, by state, member and probe, at the states
  /// in `sampled`, which ascend within [state(), target).
  std::vector<Real> advance(std::int64_t target, std::span<const std::int64_t> sampled = {});

  [[nodiscard]] std::int64_t state() const { return state_; }

  /// Advancing by multiples of this wastes no pass.
  [[nodiscard]] int best_stride() const { return backend_->best_depth(); }

 private:
  void apply_heaters();

  std::vector<Problem> problems_;
  std::unique_ptr<Backend<Real>> backend_;
  std::vector<std::int64_t> switches_;  // the states at which heaters are applied anew, ascending
  std::int64_t state_ = 0;
};

}  // namespace gridkiln::heat
