#pragma once

#include <span>

#include "runner/plan/claim.hpp"

namespace gridkiln {

constexpr const char* kSweepTable = "sweep.csv";

bool has_sweep_table(const std::string& folder);

/// False if a sweep.csv is there that gridkiln did not write.
bool may_write_sweep_table(const std::string& folder);

/// A row for each point, with the results in its manifest. Leaves an equal file alone.
void write_sweep_table(std::span<const PlannedJob> points, std::span<const Outcome> outcomes);

}  // namespace gridkiln
