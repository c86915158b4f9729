#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace gridkiln {

/// Goes through a table of numbers, which need not fit in memory. Calls `visit`
/// with each row below the header, line break included, and returns the header.
std::string for_each_csv_row(const std::string& path, const std::function<void(std::string_view)>& visit);

}  // namespace gridkiln
