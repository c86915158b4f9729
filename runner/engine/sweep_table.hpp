#pragma once

#include <span>

#include "runner/job/claim.hpp"

namespace gridkiln {

constexpr const char* kSweepTable = "sweep.csv";

bool has_sweep_table(const std::string& folder);

/// False if a sweep.csv is there that gridkiln did not write.
bool may_write_sweep_table(const std::string& folder);

/// A row for each point, with the results in its manifest, and the sweep's report. Leaves equal files alone.
/// False if the run was stopped while it waited for the folder.
bool write_sweep_table(std::span<const PlannedJob> points, std::span<const Outcome> outcomes,
                       const StopControl& stop);

/// Call before a point changes, so that neither table nor report ever tells of results that are gone.
void withdraw_sweep_table(const Job& point);

/// Call when a job without a sweep takes `folder`: a sweep's page there gets its other name.
void set_sweep_page_aside(const std::string& folder);

/// Whether the folder has a sweep's table, or ought to have.
bool is_sweep_folder(const std::string& folder);

/// A sentence for each row that its point's manifest does not bear out, and for a missing or damaged report.
std::vector<std::string> check_sweep_table(const std::string& folder);

}  // namespace gridkiln
