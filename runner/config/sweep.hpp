#pragma once

#include <span>

#include "runner/config/override.hpp"

namespace gridkiln::config {

constexpr std::size_t kMaxJobs = 100'000;

/// Stands for `sweep` in a job's descriptor, for hints and the schema; SweepGrid reads the value.
TypePtr sweep_type(std::vector<Key> sections);

/// The combinations of a job's `sweep`. Keys are sorted, and the last varies fastest.
class SweepGrid {
 public:
  /// `section` is the job's kind, which every key starts with. Keys in `fixed` are left out.
  SweepGrid(const Node& sweep, const std::string& section, const std::vector<Override>& fixed,
            Diagnostics& diagnostics);

  /// 0 after a mistake; kMaxJobs + 1 for anything larger.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::vector<std::string> keys() const;
  /// See Sweep.
  [[nodiscard]] std::vector<std::size_t> leaders() const;

  struct Point {
    std::string name;
    std::vector<std::string> values;  // as text, for sweep.csv
    std::vector<Override> overrides;
  };
  [[nodiscard]] Point point(std::size_t number) const;

  /// A point has its own identity, and its own copy of each list and map that leads to a swept value.
  /// `section` is any point's, resolved. The swept values are not counted, since they differ in size.
  [[nodiscard]] std::size_t least_bytes_a_point(const Node& section) const;

 private:
  struct Value {
    NodePtr node;
    std::string text;
    std::string label;  // its part of a folder's name
  };
  struct Axis {
    std::string key;
    Location where;
    std::vector<Value> values;
    std::size_t group = 0;  // those of one move together
  };

  /// `entries` are one key, or those of a map under `together`.
  void add_group(std::span<const Entry> entries, const std::string& section,
                 const std::vector<Override>& fixed, Diagnostics& diagnostics);
  void fail(const Location& where, const std::string& message, Diagnostics& diagnostics);

  std::size_t values_ = 0;
  std::vector<Axis> axes_;
  std::size_t size_ = 1;
};

}  // namespace gridkiln::config
