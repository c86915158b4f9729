#pragma once

// Where the start lies in a dataset, by the names and coordinates of its axes.
#include <vector>

#include "runner/formats/hdf5.hpp"

namespace gridkiln {

struct StoredGrid {
  struct Side {
    std::size_t axis = 0;
    hsize_t length = 0;
    bool is_reversed = false;
  };

  std::vector<Side> sides;      // x, y and in a volume z
  std::vector<hsize_t> corner;  // of the latest snapshot, with an index for each axis
};

/// Axes without a known name are (time, z, y, x), or (time, z, x, y) if `is_column_major`. Throws
/// std::runtime_error if the dataset is no grid of these dimensions, or series of them.
StoredGrid find_grid(hid_t dataset, int dimensions, bool is_column_major);

}  // namespace gridkiln
