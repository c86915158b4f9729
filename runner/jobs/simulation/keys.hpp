#pragma once

// The parts that the `heat` and `conduction` sections share: their descriptors, readers and checks.
// The sections differ in their units, so each part takes the types or the readers of lengths and times.
#include "runner/jobs/simulation/settings.hpp"
#include "runner/jobs/simulation/shape_keys.hpp"

namespace gridkiln::config {

constexpr int kLongestSide = 1'000'000'000;  // in cells
constexpr std::int64_t kMostSteps = 1'000'000'000'000'000;
inline constexpr std::array kSides{"left", "right", "top", "bottom", "front", "back"};

/// One `edge` for all sides, or an `own_edge` for each; insulated by default. Resolved, it has all six.
TypePtr boundary(TypePtr edge, const TypePtr& own_edge, MapCheck check = nullptr);

/// Calls `change` on a copy of a resolved section's sides.
void change_sides(Node& section, const std::function<void(std::vector<Entry>& sides)>& change);

/// Takes the front and back from a section that has no depth under `size_key`, unless they were written.
void drop_implied_sides(Node& section, const char* size_key);

TypePtr initial(const LengthTypes& lengths);
TypePtr recording(const TypePtr& interval_type, const TypePtr& time, const TypePtr& position,
                  const std::vector<Key>& of_snapshots = {});

/// The state of a recorded time, or the states in an interval.
using StateReader = std::function<std::int64_t(const Node& time, bool is_interval)>;

void read_initial(const Node& initial, SimulationSettings& settings);

/// Without `read_state`, only the last state is recorded.
Recording read_recording(const Node& section, const Mesh& mesh, std::int64_t last,
                         const StateReader& read_state);

/// Checks the sides, the probes and the frames' slice against the grid, and returns whether all is well.
/// `outside` completes "probe "x" lies outside ".
bool check_places(const Node& section, const Mesh& mesh, const std::string& outside,
                  Diagnostics& diagnostics);

/// `what` is "state" or "time".
void check_recorded_times(const Node& record, double first, double last, const char* what,
                          Diagnostics& diagnostics);

}  // namespace gridkiln::config
