#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runner/config/diagnostics.hpp"

namespace gridkiln {

namespace spec {
struct Node;
}

/// What the points of one sweep share.
struct Sweep {
  std::string output;
  std::vector<std::string> keys;
};

/// A path from a job file, made absolute.
struct LocatedPath {
  std::string path;
  Location where;
};

/// One image of a batch. `item` is its path below the fixed part of the pattern that found it.
struct InputImage {
  std::string path;
  std::string item;
  bool needs_cpu_codec = false;  // whatever the job says; for repeating an earlier run
};

enum class JobKind : std::uint8_t { heat, conduction, image };

/// A checked job. Its typed settings are built on demand (heat_settings and the like), because the
/// points of a large sweep share most of `settings` and would not share those.
struct Job {
  std::string name;
  std::string output;  // absolute
  Location where;
  JobKind kind = JobKind::heat;
  std::shared_ptr<const spec::Node> settings;  // opaque outside spec/
  std::shared_ptr<const Sweep> sweep = nullptr;
  std::vector<std::string> sweep_values = {};
  std::shared_ptr<const std::vector<InputImage>> frozen_inputs = nullptr;  // replaces the search
};

const char* section_name(JobKind kind);

inline bool starts_a_sweep(const std::vector<Job>& jobs, std::size_t index) {
  return jobs[index].sweep && (index == 0 || jobs[index - 1].sweep != jobs[index].sweep);
}

/// The files whose contents are part of the job's identity, each once.
std::vector<LocatedPath> named_files(const Job& job);

/// Gives the text that stands for a file's path.
using FileNamer = std::function<std::string(const std::string& path)>;

/// As JSON, what decides the results: the settings without `inputs` and `exclude`.
std::string defining_json(const Job& job, const FileNamer& name_file);

/// As JSON, a job file that says everything. Files keep their paths if `name_file` is null.
std::string job_file_json(const Job& job, const std::string& output, const FileNamer& name_file);

}  // namespace gridkiln
