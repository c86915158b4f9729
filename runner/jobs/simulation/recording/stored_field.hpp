#pragma once

// Reads a finished temperature.h5.
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

struct StoredSeries {
  GridSize grid;
  std::int64_t count = 0;
  std::vector<std::string> datasets = {};  // those with a value for each cell
  bool operator==(const StoredSeries&) const = default;
};

StoredSeries describe_snapshots(const std::string& path);

/// Converted to `precision`. A dataset without a time axis is the same for every `index`.
Field stored_field(const std::string& path, GridSize grid, Precision precision, std::int64_t index,
                   const std::string& dataset = "temperature");

}  // namespace gridkiln
