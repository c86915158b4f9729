#pragma once

// A checkpoint is a line of JSON, the cells as they lie in memory, and a digest of both.
#include <map>
#include <optional>

#include "runner/jobs/simulation/field.hpp"
#include "runner/store/spool.hpp"

namespace gridkiln {

struct Checkpoint {
  std::string identity;  // the digest of the job's
  std::int64_t state = 0;
  TemperatureRange range = {};
  std::map<std::string, SpoolMark> spools = {};
  std::vector<double> totals = {};
};

/// Keeps the newest earlier checkpoint and removes the others, once this one is on the disk.
void save_checkpoint(const std::string& folder, const Checkpoint& checkpoint, const Field& field);

/// Their paths, the newest first.
std::vector<std::string> list_checkpoints(const std::string& folder);

/// Fills `field`. Gives nothing if the file is damaged or for another size.
std::optional<Checkpoint> load_checkpoint(const std::string& path, Field& field);

}  // namespace gridkiln
