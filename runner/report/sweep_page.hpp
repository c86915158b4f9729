#pragma once

#include <set>
#include <span>
#include <unordered_map>

#include "runner/config/job.hpp"
#include "runner/report/html.hpp"

namespace gridkiln::report {

struct SweepPoint {
  const Job* job = nullptr;
  bool is_done = false;
  std::unordered_map<std::string, std::string> results = {};  // their texts, by path
  bool has_its_folder = false;  // otherwise what lies there is nothing, or another job's
  std::set<std::string> warnings = {};

  /// Empty if it has none of that name.
  [[nodiscard]] std::string result(const std::string& name) const;
};

struct SweepColumn {
  std::string name;
  bool is_diagnostic = false;
};

/// What a kind of job says of the pictures of its points.
struct SweepPictures {
  Html note = {};
  std::string file = {};  // to show for a point that has no report
};

/// A table of the points, or of a part of them if they are many. Reads the folders of those that it shows.
std::string sweep_page(std::span<const SweepPoint> points, std::span<const SweepColumn> results,
                       const SweepPictures& pictures);

}  // namespace gridkiln::report
