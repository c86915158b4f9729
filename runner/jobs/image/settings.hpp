#pragma once

#include <variant>

#include "kernels/filters/workspace.hpp"
#include "runner/config/job.hpp"
#include "runner/formats/image/image_formats.hpp"

namespace gridkiln {

constexpr const char* kImagesFolder = "images";

struct StageContext {
  filters::Workspace& workspace;
  std::function<filters::Image(const std::string& path)> load_image;
};

/// A filter with its settings. It may run on several threads at once.
struct Stage {
  using Apply = std::function<filters::Image(StageContext&, filters::Image)>;
  std::string name;
  Apply apply;
};

struct Save {
  std::string folder;
  SaveOptions options;
};

struct ImageSettings : Settings {
  std::vector<LocatedPath> inputs;  // patterns
  std::vector<std::string> exclude;
  std::vector<std::variant<Stage, Save>> chain;  // ends with the save to images/
  bool wants_gpu_codec = false;
  std::vector<std::string> warnings;  // warnings, for inputs whose samples are whole numbers
};

}  // namespace gridkiln
