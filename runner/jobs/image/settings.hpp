#pragma once

#include <variant>

#include "runner/config/job.hpp"
#include "runner/config/types.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/filters/stage.hpp"
#include "runner/jobs/image/input_list.hpp"

namespace gridkiln {

constexpr const char* kImagesFolder = "images";

struct Save {
  std::string folder;
  SaveOptions options;
};

struct ImageSettings : Settings {
  std::vector<LocatedPath> inputs;  // patterns
  std::optional<InputList> list;    // in their place
  std::vector<std::string> exclude;
  std::vector<std::variant<Stage, Save>> chain;  // ends with the save to images/
  ReadOptions read;
  std::string profile_file;  // to convert to; `read` gets its contents when the job runs
  bool wants_gpu_codec = false;
  std::vector<std::string> warnings;  // for inputs whose samples are whole numbers
};

namespace config {

TypePtr image_section();

/// See Section::read.
std::shared_ptr<const ImageSettings> check_and_read_image(const Node& image, Diagnostics& diagnostics);

}  // namespace config
}  // namespace gridkiln
