#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device/device.hpp"
#include "kernels/heat/layout.hpp"
#include "kernels/heat/problem.hpp"

namespace gridkiln::heat {

/// The operations on a batch of fields that each device implements. Simulation decides their order.
/// They may run asynchronously; `read` and `finish` wait.
template <class Real>
class Backend {
 public:
  virtual ~Backend() = default;

  /// `cells` has one member's rows, unpadded.
  virtual void write(int member, const Real* cells) = 0;
  virtual void read(int member, Real* cells) = 0;

  /// Held cells change by `release_all`, `paint` for each heater, then `hold_ghosts`.
  virtual void release_all() = 0;
  virtual void paint(int member, const Region& region, Real temperature, bool hold) = 0;
  virtual void hold_ghosts() = 0;

  /// The steps a pass that run fastest, at most kHalo.
  [[nodiscard]] virtual int best_depth() const = 0;

  /// Makes room for the probe rows of the passes up to the next `finish`.
  virtual void expect_samples(std::size_t rows) = 0;

  /// Takes `depth` steps. For each set bit `i < depth` of `sampled`, it records a row of probe values
  /// (by member, then probe) as they are after `i` of those steps.
  virtual void pass(int depth, std::uint32_t sampled) = 0;

  /// Returns the recorded rows.
  virtual std::vector<Real> finish() = 0;
};

/// Lets tests reach each GPU variant with small grids.
struct GpuOverrides {
  enum class Kernel : std::uint8_t { fastest, strip, block };
  Kernel kernel = Kernel::fastest;
  std::int64_t texture_cells = 0;  // 0: the card's limit
};

// `problems` must outlive the backend.
template <class Real>
std::unique_ptr<Backend<Real>> make_cpu_backend(const Layout& layout, std::span<const Problem> problems);

template <class Real>
std::unique_ptr<Backend<Real>> make_gpu_backend(Device device, const Layout& layout,
                                                std::span<const Problem> problems, GpuOverrides overrides);

}  // namespace gridkiln::heat
