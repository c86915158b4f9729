#pragma once

#include "runner/formats/hdf5.hpp"
#include "runner/jobs/simulation/settings.hpp"

namespace gridkiln {

/// Adds /VTKHDF to a temperature.h5: its `datasets` again, without a copy, as ParaView and VTK expect them.
void add_vtk_view(hid_t file, const Recording& recording, const std::vector<std::string>& datasets);

}  // namespace gridkiln
