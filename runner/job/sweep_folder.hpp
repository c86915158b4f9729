#pragma once

// The files in a sweep's own folder, and how to know them.
#include "runner/config/job.hpp"

namespace gridkiln {

constexpr const char* kSweepTable = "sweep.csv";

/// How gridkiln knows its own table.
constexpr std::string_view kSweepTableStart = "point,status,";

bool has_sweep_table(const std::string& folder);

/// False if a sweep.csv is there that gridkiln did not write.
bool may_write_sweep_table(const std::string& folder);

const char* sweep_page_name(const std::string& folder);

/// No manifest lists a sweep's page, so this last line ties it to the table and shows any damage.
std::string sweep_page_seal(std::string_view page, std::string_view table);
bool is_sweep_page_of(const std::string& path, std::string_view table);

/// Call before a point changes, so that neither table nor report ever tells of results that are gone.
void withdraw_sweep_table(const Job& point);

/// Call when a job without a sweep takes `folder`: a sweep's page there gets its other name.
void set_sweep_page_aside(const std::string& folder);

}  // namespace gridkiln
