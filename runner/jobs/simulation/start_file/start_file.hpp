#pragma once

// A start from the /temperature of an HDF5 file, as gridkiln, h5py, xarray, netCDF-4 and MATLAB write it.
// Each of these throws std::runtime_error, with the cause, for a file that cannot be used.
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

/// False for what may be an image. Refuses by name the formats that people take for HDF5.
bool is_hdf5_start(const std::string& path);

/// See check_start_file.
void check_hdf5_start(const std::string& path, const SimulationSettings& settings);

/// It stays in its file, and is read again when it is asked for. A plane that is not
/// worth reading in slabs is `buffered` in `parts`, or in a few if those are many.
Field read_hdf5_start(const std::string& path, const SimulationSettings& settings, int parts);

}  // namespace gridkiln
