#pragma once

#include <span>

#include "kernels/conduction/problem.hpp"
#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln {

/// Cuts a duration into steps that hit every recorded time. Each stretch between two such times gets the
/// fewest equal steps that are short enough. States are ticks; see Axes.
class Timeline {
 public:
  Timeline() = default;

  /// `longest` is in ticks, and at least 1.
  Timeline(const Recording& recording, std::int64_t longest);

  struct Count {
    std::int64_t steps = 0;
    double longest = 0;  // s
  };

  /// Of the steps from the start to `state`.
  [[nodiscard]] Count count_to(std::int64_t state) const;

  /// At most the last state.
  [[nodiscard]] std::int64_t state_after(std::int64_t state, std::int64_t steps) const;

  /// Those that start at a state in `sampled`, which ascend, are marked.
  [[nodiscard]] std::vector<conduction::Step> steps(std::int64_t from, std::int64_t to,
                                                    std::span<const std::int64_t> sampled) const;

  [[nodiscard]] double seconds(std::int64_t ticks) const {
    return static_cast<double>(ticks) / ticks_a_second_;
  }

 private:
  struct Stretch;
  [[nodiscard]] Stretch stretch_from(std::int64_t state) const;

  std::vector<Schedule> schedules_;  // the one that repeats most often comes first
  std::int64_t longest_ = 1;
  double ticks_a_second_ = 1;
};

}  // namespace gridkiln
