#pragma once

// Where the start lies in a dataset, by the names and coordinates of its axes.
#include <vector>

#include "runner/formats/hdf5.hpp"

namespace gridkiln {

struct StoredPlane {
  struct Side {
    std::size_t axis = 0;
    hsize_t length = 0;
    bool is_reversed = false;
  };

  Side x;
  Side y;
  std::vector<hsize_t> corner;  // of the latest snapshot, with an index for each axis
};

/// Axes without a known name are (time, y, x), or (time, x, y) if `is_column_major`. Throws
/// std::runtime_error if the dataset is no plane or series of planes.
StoredPlane find_plane(hid_t dataset, bool is_column_major);

}  // namespace gridkiln
