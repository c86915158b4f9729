#include "runner/engine/sweep_table.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <unordered_map>
#include <unordered_set>

#include "kernels/device/parallel.hpp"
#include "runner/formats/csv.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/report/page.hpp"
#include "runner/report/sweep_page.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/stopwatch.hpp"
#include "runner/base/text/json.hpp"

namespace gridkiln {
namespace {

/// How gridkiln knows its own table.
constexpr std::string_view kFirstColumns = "point,status,";

/// Where the same job without its sweep has put its own report.html.
constexpr const char* kPageBesideJob = "sweep.html";

const char* page_name(const std::string& folder) {
  return is_output_folder(folder) ? kPageBesideJob : kReportFile;
}

/// No manifest lists a sweep's page, so its last line ties it to the table and shows any damage.
std::string seal(std::string_view page, std::string_view table) {
  Sha256 hash;
  hash.add(page);
  hash.add(table);
  return "<!-- " + hash.digest() + " -->\n";
}

bool is_page_of(const std::string& path, std::string_view table) {
  if (!report::is_page(path, report::PageKind::sweep)) return false;
  const std::string page = read_file(path);
  const std::string_view sealed = std::string_view(page).substr(0, page.rfind("<!-- "));
  return page.substr(sealed.size()) == seal(sealed, table);
}

std::vector<std::string> result_names(std::span<const report::SweepPoint> rows) {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  for (const report::SweepPoint& row : rows) {
    for (const auto& [name, value] : row.results) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

std::string table_text(std::span<const report::SweepPoint> rows, const std::vector<std::string>& columns) {
  std::string table(kFirstColumns);
  const auto add = [&](const std::string& field) { table += csv_field(field) + ","; };
  std::ranges::for_each(rows[0].job->sweep->keys, add);
  std::ranges::for_each(columns, add);
  table.back() = '\n';
  for (const report::SweepPoint& row : rows) {
    add(name_of(row.job->output));
    add(row.is_done ? "done" : "failed");
    std::ranges::for_each(row.job->sweep_values, add);
    std::unordered_map<std::string_view, std::string> results(row.results.begin(), row.results.end());
    for (const std::string& column : columns) add(results[column]);
    table.back() = '\n';
  }
  return table;
}

void replace(const OutputFolder& folder, const std::string& name, std::string_view bytes) {
  make_folders(folder.work_path());
  write_atomically(folder.path(name), bytes, folder.work_path());
}

}  // namespace

bool has_sweep_table(const std::string& folder) {
  return first_bytes(folder + "/" + kSweepTable, kFirstColumns.size()) == kFirstColumns;
}

bool may_write_sweep_table(const std::string& folder) {
  const std::string path = folder + "/" + kSweepTable;
  const std::optional<std::string> start = first_bytes(path, kFirstColumns.size());
  return !exists(path) ||
         (start && kFirstColumns.starts_with(*start));  // one that was cut short is still ours
}

void withdraw_sweep_table(const Job& point) {
  if (!point.sweep) return;
  const std::string& folder = point.sweep->output;
  if (has_sweep_table(folder)) remove_file(folder + "/" + kSweepTable);
  for (const char* name : {kReportFile, kPageBesideJob}) {
    if (report::is_page(folder + "/" + name, report::PageKind::sweep)) remove_file(folder + "/" + name);
  }
}

void set_sweep_page_aside(const std::string& folder) {
  const std::string page = folder + "/" + kReportFile;
  const std::string aside = folder + "/" + kPageBesideJob;
  std::error_code ignored;  // another shard may have been quicker
  if (report::is_page(page, report::PageKind::sweep) && report::may_write_page(aside))
    std::filesystem::rename(page, aside, ignored);
}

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
    } else if (row.size() != rows[0].size() || !std::ranges::all_of(manifest->results, is_in_row)) {
      differences.push_back(row[0] + " has other results than sweep.csv says");
    }
    if (manifest) points = std::max(points, manifest->sweep_points.value_or(0));
    has_reports |= manifest && manifest->output(kReportFile) != nullptr;
  }
  const std::string page = folder + "/" + page_name(folder);
  // A sweep that was narrowed has fewer rows too, and a page that vouches for them.
  if (rows.size() - 1 < points && !is_page_of(page, table))
    differences.push_back("sweep.csv lists " + std::to_string(rows.size() - 1) + " of " +
                          std::to_string(points) + " points");
  if (!exists(page) && has_reports) differences.push_back(name_of(page) + " is missing");
  if (exists(page) && report::may_write_page(page) && !is_page_of(page, table))
    differences.push_back(name_of(page) + " is damaged, or tells of another sweep.csv");
  return differences;
}

bool is_sweep_folder(const std::string& folder) {
  if (has_sweep_table(folder) || report::is_page(folder + "/" + page_name(folder), report::PageKind::sweep))
    return true;
  // Fewer points than their sweep had may be a selection that was copied here.
  std::size_t points = 0;
  for (const FolderEntry& entry : list_folder(folder)) {
    const std::string point = folder + "/" + entry.name;
    if (!entry.is_folder || entry.name.find('=') == std::string::npos || !is_output_folder(point)) continue;
    const std::optional<Manifest> manifest = inspect_folder(point).manifest;
    if (!manifest) continue;
    const std::string named_after_it = "\"name\":" + json_string(name_of(folder) + "/" + entry.name);
    const std::size_t whole =
        manifest->sweep_points.value_or(manifest->job.find(named_after_it) != std::string::npos ? 2 : 0);
    if (whole != 0 && ++points >= whole) return true;
  }
  return false;
}

bool write_sweep_table(std::span<const PlannedJob> points, std::span<const Outcome> outcomes,
                       const StopControl& stop) {
  std::vector<report::SweepPoint> rows(points.size());
  std::atomic<bool> has_reports = false;
  parallel_for(std::ssize(points), [&](std::int64_t index) {
    rows[index] = {points[index].job, outcomes[index] == Outcome::done};
    const FolderView view = inspect_folder(points[index].job->output);
    if (!view.manifest || ownership(points[index].identity, view).kind != Ownership::Kind::ours) return;
    rows[index].has_its_folder = true;
    rows[index].results = view.manifest->results;
    if (view.manifest->output(kReportFile) != nullptr) has_reports = true;
  });
  const std::vector<std::string> columns = result_names(rows);
  const std::string table = table_text(rows, columns);

  OutputFolder folder(points[0].job->sweep->output);
  const char* name = page_name(folder.path());
  const auto lacks_table = [&] { return read_if_there(folder.path(kSweepTable)) != table; };
  // A sweep that was finished without reports is left as it is.
  const auto lacks_page = [&] {
    return (has_reports || lacks_table()) && !is_page_of(folder.path(name), table);
  };
  if (has_sweep_table(folder.path()) && !lacks_table() && !lacks_page() && !is_in_use(folder.path()))
    return true;

  // The lock keeps a second run from removing the work folder under this one.
  if (!wait_for_lock(folder, false, stop)) return false;
  if (!may_write_sweep_table(folder.path())) throw std::runtime_error(in_the_way(folder.path(), kSweepTable));
  name = page_name(folder.path());
  if (lacks_page() && report::may_write_page_or_warn(folder.path(name))) {
    const Stopwatch clock;
    const std::string page = report::sweep_page(rows, columns);
    replace(folder, name, page + seal(page, table));
    report::log_cost(parent_of(points[0].job->name), clock.seconds());
  }
  if (lacks_table()) {
    if (exists(folder.path(kSweepTable)))
      log::info("replacing " + display_path(folder.path(kSweepTable)) +
                ", which was edited or lists other points");
    replace(folder, kSweepTable, table);
    sync_folder(folder.path());
  }
  // The folder may also hold the checkpoints of the same job without its sweep.
  if (!is_output_folder(folder.path()) || list_folder(folder.work_path()).empty()) folder.remove_work();
  return true;
}

}  // namespace gridkiln
