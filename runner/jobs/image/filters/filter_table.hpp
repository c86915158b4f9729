#pragma once

#include "runner/jobs/image/settings.hpp"
#include "runner/config/types.hpp"

namespace gridkiln::spec {

struct FilterRules {
  RecordCheck check = nullptr;
  std::vector<std::string> levels = {};  // the parameters that are sample values, with white at 1
  bool may_amplify = false;              // far beyond white
};

/// A row drives validation, `gridkiln filters`, and the tests that loop over all filters.
struct FilterRow {
  std::string name;
  std::string help;
  std::string example;  // its parameters, as YAML
  std::vector<Field> fields;
  filters::Image (*apply)(StageContext& context, filters::Image image, const Node& parameters);
  FilterRules rules = {};
};

const std::vector<FilterRow>& filter_table();

}  // namespace gridkiln::spec
