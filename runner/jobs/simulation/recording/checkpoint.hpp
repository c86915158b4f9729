#pragma once

// A checkpoint is a line of JSON, the cells as they lie in memory, and a digest of both. Peaks, if there
// are any, lie before the cells.
#include <map>
#include <optional>

#include "runner/jobs/simulation/field.hpp"
#include "runner/store/spool.hpp"

namespace gridkiln {

struct RunningTotals {
  std::vector<double> whole = {};
  std::vector<double> by_surface = {};  // none in a checkpoint of version 0.1.0
  std::optional<Field> peaks = std::nullopt;
};

struct Checkpoint {
  std::string identity;  // the digest of the job's
  std::int64_t state = 0;
  TemperatureRange range = {};
  std::map<std::string, SpoolMark> spools = {};
  RunningTotals totals = {};
};

/// Keeps the newest earlier checkpoint and removes the others, once this one is on the disk.
void save_checkpoint(const std::string& folder, const Checkpoint& checkpoint, const Field& field);

/// Their paths, the newest first.
std::vector<std::string> list_checkpoints(const std::string& folder);

/// By its name alone. 0 if there is none.
std::int64_t newest_checkpoint_state(const std::string& folder);

/// Gives nothing if the file is damaged, or is for a field of another size.
std::optional<Checkpoint> load_checkpoint(const std::string& path, std::size_t field_bytes,
                                          bool has_peaks = false);

/// Of one that could be loaded: its temperatures, or its peaks.
Field checkpoint_cells(const std::string& path, GridSize grid, Precision precision, bool wants_peaks = false);

}  // namespace gridkiln
