#pragma once

#include "runner/config/types.hpp"
#include "runner/jobs/image/settings.hpp"

namespace gridkiln::config {

struct FilterRules {
  MapCheck check = nullptr;
  std::vector<std::string> levels = {};  // the parameters that are sample values, with white at 1
  bool may_amplify = false;              // far beyond white
};

/// A row drives validation, `gridkiln filters`, and the tests that loop over all filters.
struct FilterRow {
  std::string name;
  std::string help;
  std::string example;  // its parameters, as YAML
  std::vector<Key> fields;
  Stage (*bind)(const Node& parameters);
  FilterRules rules = {};

  [[nodiscard]] std::string example_step() const { return name + (example.empty() ? "" : ": " + example); }
};

const std::vector<FilterRow>& filter_table();

}  // namespace gridkiln::config
