#pragma once

// Shapes and points in a job file. `heat` counts cells and `conduction` metres, so each gives the types of
// its lengths.
#include "runner/config/types.hpp"
#include "runner/jobs/simulation/shapes.hpp"

namespace gridkiln::config {

struct LengthTypes {
  TypePtr position;
  TypePtr length;
  TypePtr centre;
  TypePtr radius;
};

TypePtr point(const LengthTypes& lengths);

/// A width, a height and perhaps a depth.
TypePtr extents(const TypePtr& length, const std::string& help);

struct ShapeRules {
  MapCheck check = nullptr;
  bool is_required = true;
  bool takes_labels = false;
  std::vector<Key> in_place_of_a_shape = {};
};

/// A record with one shape, and `more`.
TypePtr shaped(const LengthTypes& lengths, const std::vector<Key>& more, ShapeRules rules = {});

// These take resolved nodes.

/// Null if the record has no shape.
const Entry* shape_entry(const Node& shaped);
/// Labels get their values from the caller.
Shape read_shape(const Node& shaped);
Point read_point(const Node& point);

/// Whether a point, or a shape's entry, suits the grid's dimensions. Reports it if not.
bool check_dimensions(const Entry& entry, bool is_volume, Diagnostics& diagnostics);

/// A shape must also cover a cell.
bool check_shape(const Node& shaped, const Mesh& mesh, Diagnostics& diagnostics);

}  // namespace gridkiln::config
