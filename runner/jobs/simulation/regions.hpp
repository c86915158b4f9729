#pragma once

// From shapes, masks and label images to the regions that the kernels take.
#include <map>
#include <mutex>

#include "kernels/grid/cell_map.hpp"
#include "runner/jobs/simulation/shapes.hpp"

namespace gridkiln {

// Each of these throws std::runtime_error, with the cause, for a file that does not suit the grid.

/// For the maps of a grid that is divided into so many parts, which no rank may hold whole.
inline Storage storage_for(int parts) { return parts > 1 ? Storage::runs : Storage::flat; }

Region read_mask(const std::string& path, GridSize grid);

/// For each cell, the place from 1 of its stored number among `values`, or else 0.
CellMap<std::uint16_t> read_labels(const std::string& path, const std::vector<std::int64_t>& values,
                                   GridSize grid, Storage storage);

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
