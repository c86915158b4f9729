#pragma once

#include <span>
#include <unordered_map>

#include "runner/report/html.hpp"
#include "runner/store/manifest.hpp"

namespace gridkiln::report {

/// Equal warnings together, with how many files or points have each, and the first few of those.
class WarningList {
 public:
  /// `noun` is what a place is.
  explicit WarningList(std::string noun) : noun_(std::move(noun)) {}

  /// Of a job and its files.
  explicit WarningList(std::span<const Record> records);

  /// `place` is empty for the job as a whole.
  void add(const std::string& warning, const std::string& place);

  /// Of different warnings.
  [[nodiscard]] std::size_t size() const { return groups_.size(); }

  /// Those of the whole job first, and then the commonest. Empty if there are none.
  [[nodiscard]] Html html() const;

 private:
  struct Group {
    std::string warning;
    std::size_t count = 0;  // of places
    std::vector<std::string> first = {};
  };

  std::string noun_;
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> by_warning_;
};

}  // namespace gridkiln::report
