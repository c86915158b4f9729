#pragma once

#include <string>
#include <vector>

namespace gridkiln {

/// For `gridkiln filters`.
struct FilterHelp {
  struct Parameter {
    std::string name;
    std::string type;
    std::string fallback;  // "required", "optional" or "default ..."
    std::string help;
  };
  std::string name;
  std::string help;
  std::string example;  // YAML for one step of a chain
  std::vector<Parameter> parameters;
};

std::vector<FilterHelp> filter_reference();

}  // namespace gridkiln
