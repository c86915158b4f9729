#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runner/jobs/simulation/mesh.hpp"

namespace gridkiln {

/// What a simulation's cells and states stand for. `heat` counts both. `conduction` has metres and seconds,
/// and numbers a state by its time since the start in ticks, which are so short that a typed time is a whole
/// number of them.
struct Axes {
  Mesh mesh{};
  int tick_exponent = 0;
  config::Wide start_ticks = 0;  // the time of state 0
  bool is_steady = false;        // its solution is state 1, and is labelled with time 0
  std::string temperature_unit = {};

  [[nodiscard]] bool is_physical() const { return mesh.is_physical; }

  /// In steps or seconds; exact.
  [[nodiscard]] std::string time_text(std::int64_t state) const;
  [[nodiscard]] double time(std::int64_t state) const;

  /// For messages: "step 12", "0.5 s" or "the steady state".
  [[nodiscard]] std::string moment(std::int64_t state) const;

  /// The state of a time in steps or seconds, if there is one.
  [[nodiscard]] std::optional<std::int64_t> state_at(std::string_view time) const;

  bool operator==(const Axes&) const = default;
};

}  // namespace gridkiln
