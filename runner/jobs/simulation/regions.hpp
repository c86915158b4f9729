#pragma once

// From shapes, masks and label images to the regions that the kernels take.
#include <map>
#include <mutex>

#include "runner/jobs/simulation/shapes.hpp"

namespace gridkiln {

// Each of these throws std::runtime_error, with the cause, for a file that does not suit the grid.

Region read_mask(const std::string& path, GridSize grid);

/// For each cell, the place from 1 of its stored number among `values`, or else 0.
std::vector<std::uint16_t> read_labels(const std::string& path, const std::vector<std::int64_t>& values,
                                       GridSize grid);

/// Members of a batch, which have one grid, share each mask's bitmap. Thread-safe.
class RegionMaker {
 public:
  /// For any shape but labels.
  Region operator()(const Shape& shape, const Mesh& mesh, const FileNamer& locate);

 private:
  std::mutex mutex_;
  std::map<std::string, Region> masks_;
};

}  // namespace gridkiln
