#pragma once

// The layout of temperature.h5. HDF5 cannot survive a kill, so it only ever works on temporary files.
#include <functional>

#include "runner/jobs/simulation/drawing.hpp"
#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

struct SnapshotSeries {
  const SimulationSettings& settings;
  std::string job;                   // JSON
  std::function<Drawing()> drawing;  // for /material
};

/// The datasets with a time axis: the temperature, and then the heat flux along each axis and the peak, if
/// they are recorded.
std::vector<std::string> series_of(const SimulationSettings& settings);

/// Whether the snapshots lie in chunks, and not one after another at the file's end.
inline bool is_chunked(const Recording& recording) {
  return recording.compresses || recording.has_heat_flux || recording.has_material || recording.has_peak;
}

/// Writes a file that lacks only the snapshots, and returns the offset from which they fill its end.
std::uint64_t write_plain_skeleton(const std::string& path, const SnapshotSeries& series);

/// Writes a whole file from chunks, which `next_chunk` gives by snapshot, dataset and place.
void write_chunked(const std::string& path, const SnapshotSeries& series,
                   const std::function<std::string()>& next_chunk);

}  // namespace gridkiln
