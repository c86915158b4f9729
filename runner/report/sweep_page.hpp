#pragma once

#include <span>

#include "runner/store/manifest.hpp"
#include "runner/config/job.hpp"

namespace gridkiln::report {

struct SweepPoint {
  const Job* job = nullptr;
  bool is_done = false;
  Results results = {};
  bool has_its_folder = false;  // otherwise what lies there is nothing, or another job's

  /// Empty if it has none of that name.
  [[nodiscard]] std::string result(const std::string& name) const;
};

/// A table of the points, or of a part of them if they are many. Reads the folders of those that it shows.
std::string sweep_page(std::span<const SweepPoint> points, std::span<const std::string> result_names);

}  // namespace gridkiln::report
