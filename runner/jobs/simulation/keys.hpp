#pragma once

// The parts that the `heat` and `conduction` sections share: their descriptors, readers and checks.
// The sections differ in their units, so each part takes the types or the readers of lengths and times.
#include "runner/config/types.hpp"
#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln::config {

constexpr int kLongestSide = 1'000'000'000;  // in cells
constexpr std::int64_t kMostSteps = 1'000'000'000'000'000;
inline constexpr std::array kSides{"left", "right", "top", "bottom"};

/// One `edge` for all four sides, or one for each; insulated by default.
TypePtr boundary(TypePtr edge, MapCheck check = nullptr);

struct LengthTypes {
  TypePtr position;
  TypePtr length;
  TypePtr centre;
  TypePtr radius;
};

TypePtr point(const LengthTypes& lengths);

/// A record with one shape, and `more`. Resolved, the shape is its first entry.
TypePtr shaped(const LengthTypes& lengths, const std::vector<Key>& more, MapCheck check = nullptr);

TypePtr initial(const LengthTypes& lengths);
TypePtr recording(const TypePtr& interval_type, const TypePtr& time);

/// Takes a resolved record from `shaped`.
using ShapeReader = std::function<Shape(const Node& shaped)>;

/// The state of a recorded time.
using StateReader = std::function<std::int64_t(const Node& time)>;

void read_initial(const Node& initial, const ShapeReader& read_shape, SimulationSettings& settings);

/// Without `read_state`, only the last state is recorded.
Recording read_recording(const Node& section, std::int64_t last, const StateReader& read_state);

/// Each shape in `list`, which may be null or partly broken, must cover a cell.
void check_shapes(const Node* list, GridSize grid, const ShapeReader& read_shape, Diagnostics& diagnostics);

/// `outside` completes "probe "x" lies outside ", for a point that `is_inside` refuses.
void check_probes(const Node& probes, const std::function<bool(const Node& point)>& is_inside,
                  const std::string& outside, Diagnostics& diagnostics);

/// `what` is "state" or "time".
void check_recorded_times(const Node& record, const Node& last, const char* what, Diagnostics& diagnostics);

}  // namespace gridkiln::config
