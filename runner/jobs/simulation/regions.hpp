#pragma once

// From shapes, masks and label images to the regions that the kernels take.
#include <map>
#include <mutex>

#include "kernels/grid/lazy_region.hpp"
#include "runner/jobs/simulation/shapes.hpp"

namespace gridkiln {

// Each of these throws std::runtime_error, with the cause, for a file that does not suit the grid. So may
// what they return.

void check_mask(const std::string& path, GridSize grid, int parts);
void check_labels(const std::string& path, const std::vector<std::int64_t>& values, GridSize grid, int parts);

/// A label is the place from 1 of a cell's stored number among `values`, or else 0.
LabelSource open_labels(const std::string& path, const std::vector<std::int64_t>& values, GridSize grid,
                        int parts);

/// Members of a batch, which have one grid, share each mask with all its other uses. Thread-safe.
class RegionMaker {
 public:
  /// For any shape but labels. In a grid of several `parts`, which no rank may hold whole, it is drawn or
  /// decoded whenever it is asked for; so `mesh` must outlive it.
  LazyRegion operator()(const Shape& shape, const Mesh& mesh, const FileNamer& locate, int parts);

 private:
  std::mutex mutex_;
  std::map<std::string, LazyRegion> masks_;
};

}  // namespace gridkiln
