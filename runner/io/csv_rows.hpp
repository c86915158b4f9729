#pragma once

#include <functional>

#include "runner/io/files.hpp"

namespace gridkiln {

/// Goes through the first `size` bytes of a table of numbers, which need not fit in memory. Calls `visit`
/// with each row below the header, line break included, and returns the header.
std::string for_each_csv_row(const File& file, std::uint64_t size,
                             const std::function<void(std::string_view)>& visit);

}  // namespace gridkiln
