#pragma once

// The layout of temperature.h5. HDF5 cannot survive a kill, so it only ever works on temporary files.
#include <functional>

#include "runner/jobs/simulation/field.hpp"

namespace gridkiln {

struct SnapshotSeries {
  GridSize grid;
  Precision precision = Precision::float32;
  Schedule states;
  Axes axes;
  std::string job;  // JSON
};

/// Writes a file that lacks only the snapshots, and returns the offset from which they fill its end.
std::uint64_t write_plain_skeleton(const std::string& path, const SnapshotSeries& series);

/// Compressed snapshots are cut into chunks of this size, from the top left, padded with zeros.
GridSize chunk_size(GridSize grid);

/// Shuffled and deflated, as the dataset's filters would do it.
std::string compress_chunk(const Field& field, Cell corner);

/// Writes a whole file from compressed chunks, which `next_chunk` gives by snapshot, row and column.
void write_compressed(const std::string& path, const SnapshotSeries& series,
                      const std::function<std::string()>& next_chunk);

struct StoredSeries {
  GridSize grid;
  std::int64_t count = 0;
};

StoredSeries describe_snapshots(const std::string& path);

/// Converts to the field's precision. The sizes must agree.
void read_snapshot(const std::string& path, std::int64_t index, Field& field);

}  // namespace gridkiln
