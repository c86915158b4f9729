#include "runner/plan/sweep_table.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/io/json_text.hpp"
#include "runner/io/paths.hpp"

namespace gridkiln {
namespace {

/// How gridkiln knows its own table.
constexpr std::string_view kFirstColumns = "point,status,";

}  // namespace

bool has_sweep_table(const std::string& folder) {
  const std::string path = folder + "/" + kSweepTable;
  try {
    return exists(path) && read_file(path, kFirstColumns.size()) == kFirstColumns;
  } catch (const FileError&) {
    return false;
  }
}

bool may_write_sweep_table(const std::string& folder) {
  const std::string path = folder + "/" + kSweepTable;
  if (!exists(path) || has_sweep_table(folder)) return true;
  // One that was cut short is still ours.
  return !is_folder(path) && kFirstColumns.starts_with(read_file(path, kFirstColumns.size()));
}

void withdraw_sweep_table(const Job& point) {
  if (point.sweep && has_sweep_table(point.sweep->output))
    remove_file(point.sweep->output + "/" + kSweepTable);
}

std::vector<std::string> check_sweep_table(const std::string& folder) {
  const std::vector<std::vector<std::string>> rows = parse_csv(read_file(folder + "/" + kSweepTable));
  std::vector<std::string> differences;
  for (const std::vector<std::string>& row : std::span(rows).subspan(1)) {
    const std::optional<Manifest> manifest = inspect_folder(folder + "/" + row[0]).manifest;
    const auto is_in_row = [&](const std::pair<std::string, std::string>& result) {
      const auto column = std::ranges::find(rows[0], result.first);
      return column != rows[0].end() && row[column - rows[0].begin()] == result.second;
    };
    if (!manifest) {
      differences.push_back(row[0] + " is in sweep.csv, but has no manifest");
    } else if (row.size() != rows[0].size() || !std::ranges::all_of(manifest->results, is_in_row)) {
      differences.push_back(row[0] + " has other results than sweep.csv says");
    }
  }
  return differences;
}

bool write_sweep_table(std::span<const PlannedJob> points, std::span<const Outcome> outcomes,
                       const StopControl& stop) {
  std::vector<std::vector<std::pair<std::string, std::string>>> results(points.size());
  parallel_for(std::ssize(points), [&](std::int64_t index) {
    const FolderView view = inspect_folder(points[index].job->output);
    if (view.manifest && ownership(points[index].identity, view).kind == Ownership::Kind::ours)
      results[index] = view.manifest->results;
  });
  std::vector<std::string> columns;
  for (const auto& row : results) {
    for (const auto& [name, value] : row) {
      if (std::ranges::count(columns, name) == 0) columns.push_back(name);
    }
  }

  const Sweep& sweep = *points[0].job->sweep;
  std::string table(kFirstColumns);
  const auto add = [&](const std::string& field) { table += csv_field(field) + ","; };
  std::ranges::for_each(sweep.keys, add);
  std::ranges::for_each(columns, add);
  table.back() = '\n';
  for (std::size_t index = 0; index < points.size(); ++index) {
    add(name_of(points[index].job->output));
    add(outcomes[index] == Outcome::done ? "done" : "failed");
    std::ranges::for_each(points[index].job->sweep_values, add);
    for (const std::string& column : columns) {
      const auto found =
          std::ranges::find(results[index], column, &std::pair<std::string, std::string>::first);
      add(found != results[index].end() ? found->second : "");
    }
    table.back() = '\n';
  }

  // The lock keeps a second run from removing the work folder under this one.
  OutputFolder folder(sweep.output);
  if (!wait_for_lock(folder, false, stop)) return false;
  if (!exists(folder.path(kSweepTable)) || read_file(folder.path(kSweepTable)) != table) {
    make_folders(folder.work_path());
    write_atomically(folder.path(kSweepTable), table, folder.work_path());
    sync_folder(folder.path());
  }
  // The folder may also hold the checkpoints of the same job without its sweep.
  if (!is_output_folder(folder.path())) folder.remove_work();
  if (exists(folder.work_path()) && list_folder(folder.work_path()).empty()) folder.remove_work();
  return true;
}

}  // namespace gridkiln
