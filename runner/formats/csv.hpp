#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gridkiln {

/// Quoted if need be. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_field(std::string_view text);

std::vector<std::vector<std::string>> parse_csv(std::string_view text);

/// Goes through a table of numbers, which need not fit in memory. Calls `visit`
/// with each row below the header, line break included, and returns the header.
std::string for_each_csv_row(const std::string& path, const std::function<void(std::string_view)>& visit);

}  // namespace gridkiln
