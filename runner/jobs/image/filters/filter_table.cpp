#include "runner/jobs/image/filters/filter_table.hpp"

#include "runner/jobs/image/filters/filter_help.hpp"
#include "runner/jobs/image/filters/rows.hpp"

namespace gridkiln {

const std::vector<config::FilterRow>& config::filter_table() {
  static const std::vector<FilterRow> kTable = [] {
    std::vector<FilterRow> table;
    for (const auto& rows : {neighbourhood_rows(), tone_rows(), colour_rows(), geometry_rows()}) {
      table.insert(table.end(), rows.begin(), rows.end());
    }
    return table;
  }();
  return kTable;
}

std::vector<FilterHelp> filter_reference() {
  std::vector<FilterHelp> reference;
  for (const config::FilterRow& row : config::filter_table()) {
    FilterHelp& filter = reference.emplace_back(
        FilterHelp{row.name, row.help, row.name + (row.example.empty() ? "" : ": " + row.example), {}});
    for (const config::Key& field : row.fields) {
      const std::string without_default = field.is_required ? "required" : "optional";
      filter.parameters.push_back({field.key, field.type->describe(),
                                   field.fallback.empty() ? without_default : "default " + field.fallback,
                                   field.help});
    }
  }
  return reference;
}

}  // namespace gridkiln
