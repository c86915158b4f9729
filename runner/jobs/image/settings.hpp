#pragma once

#include <variant>

#include "kernels/filters/workspace.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/config/job.hpp"

namespace gridkiln {

constexpr const char* kImagesFolder = "images";

struct StageContext {
  filters::Workspace& workspace;
  std::function<filters::Image(const std::string& path)> load_image;
};

/// A filter with its settings. It may run on several threads at once.
struct Stage {
  std::string name;
  std::function<filters::Image(StageContext&, filters::Image)> apply;
};

struct Save {
  std::string folder;
  SaveOptions options;
};

struct ImageSettings {
  std::vector<LocatedPath> inputs;  // patterns
  std::vector<std::string> exclude;
  std::vector<std::variant<Stage, Save>> chain;  // ends with the save to images/
  bool wants_gpu_codec = false;
  std::vector<std::string> doubts;  // warnings, for inputs whose samples are whole numbers
};

ImageSettings image_settings(const Job& job);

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
