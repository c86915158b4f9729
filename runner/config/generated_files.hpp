#pragma once

// The JSON files that gridkiln writes and takes back as job files: manifests, and the lists of `submit`.
#include "runner/config/job.hpp"
#include "runner/config/node.hpp"

namespace gridkiln::config {

/// One job as written, with what a frozen list adds to it.
struct Document {
  NodePtr root;
  std::shared_ptr<const Sweep> sweep = nullptr;
  std::vector<std::string> sweep_values = {};
  std::shared_ptr<const std::vector<InputFile>> inputs = nullptr;
  std::vector<std::string> warnings = {};  // of a frozen job, from when it was written
};

/// Gives nothing for any other file. Throws UsageError for one of a newer format.
std::vector<Document> read_generated(const std::string& path, Origin source, Diagnostics& diagnostics);

/// A job file that always loads as `jobs`, whatever becomes of the files that they were read from.
/// Image jobs must have their `frozen_inputs`.
std::string frozen_list_json(const std::vector<Job>& jobs);

}  // namespace gridkiln::config
