#pragma once

#include <string>
#include <vector>

namespace gridkiln {

/// Named columns of a CSV file as spreadsheets and loggers save it, of which the first must ascend. A title
/// may stand above the header, and names match in any case. Throws std::runtime_error, with the line and the
/// cause.
std::vector<std::vector<double>> read_csv_columns(const std::string& bytes,
                                                  const std::vector<std::string>& columns);

}  // namespace gridkiln
