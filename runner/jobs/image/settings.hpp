#pragma once

#include "runner/config/job.hpp"
#include "runner/config/types.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/input_list.hpp"
#include "runner/jobs/image/steps.hpp"

namespace gridkiln {

constexpr const char* kImagesFolder = "images";

struct ImageSettings : Settings {
  std::vector<LocatedPath> inputs;  // patterns
  std::optional<InputList> list;    // in their place
  std::vector<std::string> exclude;
  std::vector<ChainStep> chain;  // ends with the save to images/, or of the part for `reduce`
  std::optional<Reduce> reduce;
  ReadOptions read;
  std::string profile_file;  // to convert to; `read` gets its contents when the job runs
  bool wants_gpu_codec = false;
  std::vector<std::string> warnings;  // for inputs whose samples are whole numbers

  /// Those of one kind, in order.
  template <class Kind>
  [[nodiscard]] std::vector<const Kind*> steps() const {
    std::vector<const Kind*> found;
    for (const ChainStep& step : chain) {
      if (const auto* own = std::get_if<Kind>(&step)) found.push_back(own);
    }
    return found;
  }
  [[nodiscard]] bool makes_labels() const;
  /// Whether a step needs the file as it was read.
  [[nodiscard]] bool uses_input() const;
  /// What a page needs for its kept images and its stages' own arrays.
  [[nodiscard]] std::uint64_t scratch_bytes(const PixelFormat& format) const;
};

namespace config {

TypePtr image_section();

/// See Section::read.
std::shared_ptr<const ImageSettings> check_and_read_image(const Node& image, Diagnostics& diagnostics);

}  // namespace config
}  // namespace gridkiln
