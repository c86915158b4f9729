#pragma once

// Explicit steps are queued in rounds, so that the host waits for a device only once for many.
#include "kernels/conduction/beam.hpp"
#include "kernels/conduction/resident_body.hpp"

namespace gridkiln::conduction {

/// Some steps, and what the sources and beams give in each, as a mean over it.
struct Round {
  std::vector<Step> steps;
  std::vector<double> values;  // by step and source
  Spots heating;
  std::vector<std::size_t> first_spots{0};  // by step, and their end
  std::vector<Exchange> beamed;             // by step

  [[nodiscard]] std::size_t first_value(std::size_t step) const {
    return values.size() / steps.size() * step;
  }
  [[nodiscard]] std::span<const Spot> spots(std::size_t step) const {
    return std::span(heating.spots).first(first_spots[step + 1]).subspan(first_spots[step]);
  }

  /// For a Cutout of those layers.
  [[nodiscard]] Round within(int axis, int first, int count) const;
};

/// As many of `steps` as are worth queuing together, if each leaves `results` numbers. Throws BeamAstray.
Round next_round(const Body& body, Beams& beams, std::span<const Step> steps, std::size_t results);

/// `sums` are by step and segment.
void add_round(const Body& body, const Round& round, std::span<const int> segment_surfaces,
               std::span<const Exchange> sums, Totals& totals);

/// What one step of a round finds on the device.
struct QueuedStep {
  double length;
  const double* values;
  std::span<const Spot> spots;  // these alone are on the host
  const double* weights;
  Exchange* sums;  // by segment
};

}  // namespace gridkiln::conduction
