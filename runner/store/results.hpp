#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gridkiln {

/// A number that a job found. A manifest keeps its name and value, and the job's kind knows the rest.
struct Result {
  std::string name;
  std::variant<std::int64_t, double> value;
  std::string unit = {};
  std::string label = {};  // for people, if the name will not do

  /// The shortest that reads back as the value.
  [[nodiscard]] std::string text() const;
};

struct ResultGroup {
  std::string key;  // empty for results that stand at the top of the manifest's `results`
  std::vector<Result> values = {};
  std::string title = {};      // groups of one title share a table
  bool is_diagnostic = false;  // it tells how the answer was found, and is no part of it
  std::optional<std::string> entry =
      std::nullopt;  // its name among the groups of one key, which share a table

  /// As in probes.door, or surfaces.room.min.
  [[nodiscard]] std::string path_of(const Result& result) const {
    return key.empty() ? result.name : key + "." + (entry ? *entry + "." : "") + result.name;
  }
};

using Results = std::vector<ResultGroup>;

/// The path and the text of each.
std::vector<std::pair<std::string, std::string>> flattened(const Results& results);

}  // namespace gridkiln
