#include "runner/jobs/conduction/timeline.hpp"

namespace gridkiln {

struct Timeline::Stretch {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t steps;

  [[nodiscard]] std::int64_t state_after(std::int64_t taken) const {
    return begin + static_cast<std::int64_t>(config::Wide{end - begin} * taken / steps);
  }
  [[nodiscard]] std::int64_t taken_at(std::int64_t state) const {
    return static_cast<std::int64_t>(
        divide_up<config::Wide>(config::Wide{state - begin} * steps, end - begin));
  }
};

Timeline::Timeline(const Recording& recording, std::int64_t longest)
    : schedules_{recording.snapshots},
      longest_(longest),
      ticks_a_second_(config::Decimal{1, -recording.axes.tick_exponent}.to_double()) {
  if (recording.frames) schedules_.push_back(*recording.frames);
  if (!recording.probe_names.empty()) schedules_.push_back(recording.probes);
  std::ranges::sort(schedules_, {}, [](const Schedule& schedule) {
    return schedule.every > 0 ? schedule.every : schedule.last + 1;
  });
}

/// `state` is before the last.
Timeline::Stretch Timeline::stretch_from(std::int64_t state) const {
  std::int64_t begin = 0;
  std::int64_t end = schedules_[0].last;
  for (const Schedule& schedule : schedules_) {
    const std::int64_t passed = schedule.count_before(state + 1);
    if (passed > 0) begin = std::max(begin, schedule[passed - 1]);
    end = std::min(end, schedule[passed]);
  }
  return {begin, end, divide_up(end - begin, longest_)};
}

Timeline::Count Timeline::count_to(std::int64_t state) const {
  Count count;
  const std::int64_t period = schedules_[0].every;
  for (std::int64_t reached = 0; reached < state;) {
    const Stretch stretch = stretch_from(reached);
    count.longest =
        std::max(count.longest, seconds(stretch.end - reached) / static_cast<double>(stretch.steps));
    if (stretch.end > state) return {count.steps + stretch.taken_at(state), count.longest};
    // Whole periods are alike until another schedule cuts in, and there may be billions of them.
    std::int64_t alike = 1;
    if (stretch.end - reached == period) {
      std::int64_t until = state;
      for (const Schedule& other : std::span(schedules_).subspan(1)) {
        if (other.every == 0 || other.every % period != 0) until = std::min(until, other.next(reached + 1));
      }
      alike = (until - reached) / period;
    }
    count.steps += alike * stretch.steps;
    reached += alike * (stretch.end - reached);
  }
  return count;
}

std::int64_t Timeline::state_after(std::int64_t state, std::int64_t steps) const {
  while (steps > 0 && state < schedules_[0].last) {
    const Stretch stretch = stretch_from(state);
    const std::int64_t taken = stretch.taken_at(state);
    const std::int64_t more = std::min(steps, stretch.steps - taken);
    state = stretch.state_after(taken + more);
    steps -= more;
  }
  return state;
}

std::vector<conduction::Step> Timeline::steps(std::int64_t from, std::int64_t to,
                                              std::span<const std::int64_t> sampled) const {
  std::vector<conduction::Step> all;
  for (std::int64_t state = from; state < to;) {
    const Stretch stretch = stretch_from(state);
    const double length = seconds(stretch.end - stretch.begin) / static_cast<double>(stretch.steps);
    for (std::int64_t taken = stretch.taken_at(state); state < std::min(to, stretch.end);) {
      const bool is_sampled = !sampled.empty() && sampled.front() == state;
      if (is_sampled) sampled = sampled.subspan(1);
      const std::int64_t next = stretch.state_after(++taken);
      all.push_back({seconds(state), seconds(next), length, is_sampled});
      state = next;
    }
  }
  return all;
}

}  // namespace gridkiln
