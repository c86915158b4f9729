#pragma once

#include <optional>

#include "runner/config/job.hpp"

namespace gridkiln {

struct LoadRequest {
  std::vector<std::string> files;  // job files, manifests, or lists that `submit` froze
  std::vector<std::string> assignments = {};
  std::optional<std::string> out = std::nullopt;
};

/// Reads and checks every job, with sweeps expanded. Opens no file but those named in `request.files`.
/// Throws UsageError with all the mistakes, or std::runtime_error for a sweep that the memory cannot hold.
std::vector<Job> load_jobs(const LoadRequest& request);

/// A JSON Schema of one job, made from the descriptors that `load_jobs` checks against.
std::string job_file_schema();

}  // namespace gridkiln
