#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runner/base/text/json.hpp"
#include "runner/config/diagnostics.hpp"

namespace gridkiln {

namespace config {
struct Node;
struct Section;
}  // namespace config

/// What the points of one sweep share.
struct Sweep {
  std::string output;
  std::vector<std::string> keys;
  std::vector<std::size_t> leaders = {};  // for each, the first key of those that it moves with
};

/// A path from a job file, made absolute.
struct LocatedPath {
  std::string path;
  Location where;
};

/// One file of a batch. `item` is its path below the fixed part of the pattern that found it.
struct InputFile {
  std::string path;
  std::string item;
  std::string codec = {};                  // that an earlier run used, when it is repeated
  std::vector<std::string> partners = {};  // the other files that are read for it
};

/// Each kind of job derives its own from this.
struct Settings {
  virtual ~Settings() = default;
};

/// A checked job.
struct Job {
  std::string name;
  std::string output;  // absolute
  Location where;
  const config::Section* kind = nullptr;
  std::shared_ptr<const config::Node>
      resolved;  // its section, with every default; a sweep's points share most
  std::shared_ptr<const Settings> settings;
  std::shared_ptr<const Sweep> sweep = nullptr;
  std::vector<std::string> sweep_values = {};
  std::shared_ptr<const std::vector<InputFile>> frozen_inputs = nullptr;  // replaces the search
  std::vector<std::string> warnings = {};                                 // about its settings
};

/// `Typed` must be the settings of the job's kind, or a base of them.
template <class Typed>
const Typed& settings_of(const Job& job) {
  return dynamic_cast<const Typed&>(*job.settings);
}

inline bool starts_a_sweep(const std::vector<Job>& jobs, std::size_t index) {
  return jobs[index].sweep && (index == 0 || jobs[index - 1].sweep != jobs[index].sweep);
}

/// The files whose contents are part of the job's identity, each once.
std::vector<LocatedPath> named_files(const Job& job);

/// Gives the text that stands for a file's path.
using FileNamer = std::function<std::string(const std::string& path)>;

/// As JSON, what decides the results: the settings, less those that only say where to find work.
std::string defining_json(const Job& job, const FileNamer& name_file);

/// A job file that says everything. Files keep their paths if `name_file` is null.
std::string job_file_text(const Job& job, const std::string& output, const FileNamer& name_file);

}  // namespace gridkiln
