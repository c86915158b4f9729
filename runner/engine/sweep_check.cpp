#include "runner/engine/verify.hpp"

#include <algorithm>
#include <unordered_map>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/json.hpp"
#include "runner/formats/csv.hpp"
#include "runner/job/sweep_folder.hpp"
#include "runner/report/page_file.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {

std::vector<std::string> check_sweep_table(const std::string& folder) {
  const std::string table = read_file(folder + "/" + kSweepTable);
  const std::vector<std::vector<std::string>> rows = parse_csv(table);
  std::unordered_map<std::string_view, std::size_t> columns;
  for (const std::string& name : rows[0]) columns.emplace(name, &name - rows[0].data());
  std::vector<std::string> differences;
  bool has_reports = false;
  std::size_t points = 0;
  for (const std::vector<std::string>& row : std::span(rows).subspan(1)) {
    const std::optional<Manifest> manifest = inspect_folder(folder + "/" + row[0]).manifest;
    const auto is_in_row = [&](const std::pair<std::string, std::string>& result) {
      const auto column = columns.find(result.first);
      return column != columns.end() && row[column->second] == result.second;
    };
    if (!manifest) {
      differences.push_back(row[0] + " is in sweep.csv, but has no manifest");
    } else if (row.size() != rows[0].size() ||
               !std::ranges::all_of(flattened(manifest->results), is_in_row)) {
      differences.push_back(row[0] + " has other results than sweep.csv says");
    }
    if (manifest) points = std::max(points, manifest->sweep_points.value_or(0));
    has_reports |= manifest && manifest->output(kReportFile) != nullptr;
  }
  const std::string page = folder + "/" + sweep_page_name(folder);
  // A sweep that was narrowed has fewer rows too, and a page that vouches for them.
  if (rows.size() - 1 < points && !is_sweep_page_of(page, table))
    differences.push_back(fmt::format("sweep.csv lists {} of {} points", rows.size() - 1, points));
  if (!exists(page) && has_reports) differences.push_back(name_of(page) + " is missing");
  if (exists(page) && report::may_write_page(page) && !is_sweep_page_of(page, table))
    differences.push_back(name_of(page) + " is damaged, or tells of another sweep.csv");
  return differences;
}

bool is_sweep_folder(const std::string& folder) {
  if (has_sweep_table(folder) ||
      report::is_page(folder + "/" + sweep_page_name(folder), report::ReportKind::sweep))
    return true;
  // Fewer points than their sweep had may be a selection that was copied here.
  std::size_t points = 0;
  for (const FolderEntry& entry : list_folder(folder)) {
    const std::string point = folder + "/" + entry.name;
    if (!entry.is_folder || entry.name.find('=') == std::string::npos || !is_output_folder(point)) continue;
    const std::optional<Manifest> manifest = inspect_folder(point).manifest;
    if (!manifest) continue;
    const bool is_named_after_it =
        manifest->job.contains("name") &&
        manifest->job["name"] == with_stand_ins(name_of(folder) + "/" + entry.name);
    const std::size_t whole = manifest->sweep_points.value_or(is_named_after_it ? 2 : 0);
    if (whole != 0 && ++points >= whole) return true;
  }
  return false;
}

}  // namespace gridkiln
