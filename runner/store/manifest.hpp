#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runner/base/text/json.hpp"
#include "runner/base/version.hpp"
#include "runner/store/results.hpp"

namespace gridkiln {

struct FileDigest {
  std::string path;
  std::string sha256;
  std::string stamp = {};  // of the file when it had that digest, if known; see file_stamp.hpp

  /// Stamps belong to one copy of a file, and do not count.
  bool operator==(const FileDigest& other) const { return path == other.path && sha256 == other.sha256; }
};

/// What came of one input image; or, with no `item`, files, failures and warnings of the job as a whole.
struct Record {
  std::string item = {};
  FileDigest input = {};
  std::vector<FileDigest> outputs = {};  // relative to the folder
  std::string codec = {};
  std::string error = {};
  std::vector<std::string> warnings = {};
  std::vector<FileDigest> partners = {};  // the other files that were read for the input
  bool operator==(const Record&) const = default;
};

struct RunFacts {
  std::string device;
  std::string gpu_name;
  std::string started;
  double compute_seconds = 0;
  std::size_t sweep_points = 0;
};

/// The status follows from the records.
std::string manifest_json(const Json& job, const std::vector<Record>& records, const Results& results,
                          const RunFacts& run);

struct Manifest {
  int format = 0;
  int numerics = 0;
  bool is_done = false;
  Json job;
  std::string gpu_name;
  std::optional<std::size_t> sweep_points;  // 0 outside a sweep; version 0.1.0 does not say
  bool has_stamps = false;                  // version 0.1.0 wrote none
  std::vector<Record> records;
  Results results;

  /// Null unless it is among the files of the job as a whole.
  [[nodiscard]] const FileDigest* output(const std::string& path) const;
};

/// Gives nothing for text that is no whole manifest. Of a newer format it reads only the number.
std::optional<Manifest> parse_manifest(const std::string& text);

/// The text of a valid manifest, with another digest for one of its outputs.
std::string with_output_digest(const std::string& text, const FileDigest& output);

std::string journal_line(const Record& record);

/// Passes over a line that a kill cut short.
std::vector<Record> parse_journal(const std::string& text);

/// Version 0.1.0 wrote none. One run writes all of a journal.
bool journal_has_stamps(std::string_view text);

/// As in 2030-01-31T12:00:00Z.
std::string utc_now();

}  // namespace gridkiln
