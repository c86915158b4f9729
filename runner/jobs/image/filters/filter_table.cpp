#include "runner/jobs/image/filters/filter_table.hpp"

#include "runner/jobs/image/filters/rows.hpp"

namespace gridkiln {

const std::vector<config::FilterRow>& config::filter_table() {
  static const std::vector<FilterRow> kTable = [] {
    std::vector<FilterRow> table;
    for (const auto& rows :
         {neighbourhood_rows(), tone_rows(), colour_rows(), geometry_rows(), object_rows()}) {
      table.insert(table.end(), rows.begin(), rows.end());
    }
    return table;
  }();
  return kTable;
}

}  // namespace gridkiln
