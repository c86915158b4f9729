#pragma once

// From settings to what the kernels take: regions of cells, and the first state.
#include <map>
#include <mutex>

#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

/// Each of these throws std::runtime_error, with the cause, for a file that does not suit the grid.
Region read_mask(const std::string& path, GridSize grid);
void read_initial_file(const std::string& path, Field& field);

/// Of an image, reads only the header.
void check_initial_file(const std::string& path, GridSize grid);

/// Turns shapes into regions of one grid. Members of a batch share each mask's bitmap. Thread-safe.
class RegionMaker {
 public:
  explicit RegionMaker(GridSize grid) : grid_(grid) {}
  Region operator()(const Shape& shape, const FileNamer& locate);

 private:
  GridSize grid_;
  std::mutex mutex_;
  std::map<std::string, Region> masks_;
};

/// Fills in state 0, without the heaters. Returns the range of the temperatures given for it.
TemperatureRange fill_start(const SimulationSettings& settings, RegionMaker& regions, const FileNamer& locate,
                            Field& field);

}  // namespace gridkiln
