#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kernels/device/buffer.hpp"
#include "kernels/grid/padded.hpp"
#include "kernels/heat/layout.hpp"
#include "kernels/heat/problem.hpp"

namespace gridkiln::heat {

/// The operations on a batch of fields that each device implements. Simulation decides their order.
/// They may run asynchronously; `finish` waits.
template <class Real>
class Backend {
 public:
  /// `problems` must outlive it.
  Backend(Device device, const Layout& layout, std::span<const Problem> problems)
      : stream_(device),
        layout_(layout),
        problems_(problems),
        field_(stream_, layout.cells()),
        next_(stream_, layout.cells()),
        held_(stream_, layout.held_words()) {}
  virtual ~Backend() = default;

  /// What that takes on the device.
  static std::size_t bytes(const Layout& layout) {
    return 2 * layout.cells() * sizeof(Real) + layout.held_words() * sizeof(std::uint32_t);
  }

  [[nodiscard]] PaddedCells<Real> cells(int member) const {
    return {stream_, field_.data() + layout_.index(member, {}), layout_.pitch, layout_.layer()};
  }

  /// Held cells change by `release_all`, `paint` for each heater, then `hold_ghosts`.
  void release_all() { held_.clear(); }
  virtual void paint(int member, const Region& region, Real temperature, bool hold) = 0;
  virtual void hold_ghosts() = 0;

  /// The steps a pass that run fastest, at most the layout's halo.
  [[nodiscard]] virtual int best_depth() const = 0;

  /// Makes room for the probe rows of the passes up to the next `finish`.
  virtual void expect_samples(std::size_t rows) = 0;

  /// Takes `depth` steps. For each set bit `i < depth` of `sampled`, it records a row of probe values
  /// (by member, then probe) as they are after `i` of those steps.
  virtual void pass(int depth, std::uint32_t sampled) = 0;

  /// Passes of the best depth, without samples.
  virtual void full_passes(int count) {
    while (count-- > 0) pass(best_depth(), 0);
  }

  /// Returns the recorded rows.
  virtual std::vector<Real> finish() = 0;

 protected:
  Stream stream_;
  Layout layout_;
  std::span<const Problem> problems_;
  Buffer<Real> field_;
  Buffer<Real> next_;
  Buffer<std::uint32_t> held_;
};

/// Lets tests reach each GPU variant with small grids.
struct GpuOverrides {
  enum class Kernel : std::uint8_t { fastest, strip, block };
  Kernel kernel = Kernel::fastest;
  std::int64_t texture_cells = 0;  // 0: the card's limit
};

template <class Real>
std::unique_ptr<Backend<Real>> make_cpu_plane(const Layout& layout, std::span<const Problem> problems);
template <class Real>
std::unique_ptr<Backend<Real>> make_cpu_volume(const Layout& layout, std::span<const Problem> problems);
template <class Real>
std::unique_ptr<Backend<Real>> make_gpu_plane(Device device, const Layout& layout,
                                              std::span<const Problem> problems, GpuOverrides overrides);
template <class Real>
std::unique_ptr<Backend<Real>> make_gpu_volume(Device device, const Layout& layout,
                                               std::span<const Problem> problems, GpuOverrides overrides);

}  // namespace gridkiln::heat
