#pragma once

#include "runner/config/types.hpp"

namespace gridkiln::config {

/// A value for a dotted path such as heat.heaters.0.temperature, from --set or a sweep.
struct Override {
  std::vector<std::string> path;
  Location where;
  NodePtr value;
};

/// Reads the PATH=VALUE of a --set option. Paths in the value start at the working directory.
std::optional<Override> parse_override(const std::string& assignment, Diagnostics& diagnostics);

/// A copy of `node`, a value of `type`, with the override in place. Missing maps are made, and an index
/// just past a list's end appends. Returns `node` itself if the path leads nowhere.
NodePtr apply(const Override& change, const NodePtr& node, const Type& type, Diagnostics& diagnostics);

}  // namespace gridkiln::config
