#pragma once

#include <array>
#include <string>
#include <vector>

namespace gridkiln {

/// Two named columns of a CSV file as spreadsheets and loggers save it, whose first must ascend. A title may
/// stand above the header, and names match in any case. Throws std::runtime_error, with the line and the
/// cause.
std::vector<std::array<double, 2>> read_csv_curve(std::string bytes,
                                                  const std::array<std::string, 2>& columns);

}  // namespace gridkiln
