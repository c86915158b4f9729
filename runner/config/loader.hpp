#pragma once

#include <optional>

#include "runner/config/section.hpp"

namespace gridkiln {

struct LoadRequest {
  std::vector<std::string> files;  // job files, manifests, or lists that `submit` froze
  std::vector<std::string> assignments = {};
  std::optional<std::string> out = std::nullopt;
};

/// The job files of some kinds of job.
struct JobFormat {
  explicit JobFormat(config::Sections of);

  /// Reads and checks every job, with sweeps expanded. Opens no file but those named in `request.files`.
  /// Throws UsageError with all the mistakes, or std::runtime_error for a sweep that the memory cannot hold.
  [[nodiscard]] std::vector<Job> load(const LoadRequest& request) const;

  /// A JSON Schema of one job, made from the descriptors that `load` checks against.
  [[nodiscard]] std::string schema() const;

  config::Sections kinds;
  config::TypePtr type;
};

}  // namespace gridkiln
