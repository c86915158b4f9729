#pragma once

#include "runner/config/types.hpp"

namespace gridkiln::config {

/// What the loader needs to know of a kind of job: the part of a job file that is its own.
struct Section {
  const char* name;  // its key in a job file
  const char* help;
  TypePtr type;
  /// Checks what spans several keys, and gives the typed settings; null after a mistake. It is also given a
  /// section that is partly broken, so that all of a file's mistakes come out together.
  std::function<std::shared_ptr<const Settings>(const Node& section, Diagnostics& diagnostics)> read;
  /// The keys that only say where to find work, and so are no part of a job's identity.
  std::vector<std::string> places = {};
};

using Sections = std::vector<const Section*>;

}  // namespace gridkiln::config
