#pragma once

#include <string>
#include <vector>

namespace gridkiln {

/// Whether the folder has a sweep's table, or ought to have.
bool is_sweep_folder(const std::string& folder);

/// A sentence for each row that its point's manifest does not bear out, and for a missing or damaged report.
std::vector<std::string> check_sweep_table(const std::string& folder);

}  // namespace gridkiln
