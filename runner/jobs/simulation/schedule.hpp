#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gridkiln {

/// The states that something is recorded at: the multiples of `every`, or those in `at`; and always `last`.
struct Schedule {
  std::int64_t last = 0;
  std::int64_t every = 0;
  std::vector<std::int64_t> at = {};  // ascending, all before `last`
  bool names_last = false;            // `at` was given it too

  /// The first recorded state from `state` on, which must not be after `last`.
  [[nodiscard]] std::int64_t next(std::int64_t state) const { return (*this)[count_before(state)]; }
  [[nodiscard]] bool has(std::int64_t state) const { return state <= last && next(state) == state; }
  [[nodiscard]] std::int64_t count() const { return count_before(last) + 1; }

  /// Whether a longer run would record `last` too.
  [[nodiscard]] bool is_last_due_anyway() const { return every > 0 ? last % every == 0 : names_last; }

  [[nodiscard]] std::int64_t count_before(std::int64_t state) const {
    return every > 0 ? (state + every - 1) / every : std::ranges::lower_bound(at, state) - at.begin();
  }

  std::int64_t operator[](std::int64_t index) const {
    if (every > 0) return std::min(index * every, last);
    return index < std::ssize(at) ? at[index] : last;
  }

  bool operator==(const Schedule&) const = default;
};

}  // namespace gridkiln
