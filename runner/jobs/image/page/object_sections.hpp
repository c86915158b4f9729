#pragma once

#include <map>

#include "runner/report/html.hpp"

namespace gridkiln::report {

struct TableSummary {
  std::string name;
  std::int64_t objects = 0;
  std::vector<std::pair<std::string, std::int64_t>> counts;  // by file
  std::map<std::int64_t, std::int64_t> areas;                // how many objects have each
};

/// A histogram of the areas, and the count for each file.
Html object_section(const TableSummary& table);

}  // namespace gridkiln::report
