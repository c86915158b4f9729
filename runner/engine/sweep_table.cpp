#include "runner/engine/plan.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_set>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/stopwatch.hpp"
#include "runner/formats/csv.hpp"
#include "runner/job/claim.hpp"
#include "runner/job/kind.hpp"
#include "runner/job/sweep_folder.hpp"
#include "runner/report/page.hpp"
#include "runner/report/sweep_page.hpp"

namespace gridkiln {
namespace {

/// In the order in which they first occur.
std::vector<report::SweepColumn> columns_of(std::span<const Results> points) {
  std::vector<report::SweepColumn> columns;
  std::unordered_set<std::string> seen;
  for (const Results& results : points) {
    for (const ResultGroup& group : results) {
      for (const Result& result : group.values) {
        if (seen.insert(group.path_of(result)).second)
          columns.push_back({group.path_of(result), group.is_diagnostic});
      }
    }
  }
  return columns;
}

std::string table_text(std::span<const report::SweepPoint> rows,
                       std::span<const report::SweepColumn> columns) {
  std::string table(kSweepTableStart);
  const auto add = [&](const std::string& field) { table += csv_field(field) + ","; };
  std::ranges::for_each(rows[0].job->sweep->keys, add);
  std::ranges::for_each(columns, add, &report::SweepColumn::name);
  table.back() = '\n';
  for (const report::SweepPoint& row : rows) {
    add(name_of(row.job->output));
    add(row.is_done ? "done" : "failed");
    std::ranges::for_each(row.job->sweep_values, add);
    for (const report::SweepColumn& column : columns) add(row.result(column.name));
    table.back() = '\n';
  }
  return table;
}

void replace(const OutputFolder& folder, const std::string& name, std::string_view bytes) {
  make_folders(folder.work_path());
  write_atomically(folder.path(name), bytes, folder.work_path());
}

}  // namespace

bool write_sweep_table(std::span<const PlannedJob> points, std::span<const Outcome> outcomes,
                       const StopControl& stop) {
  std::vector<report::SweepPoint> rows(points.size());
  std::vector<Results> results(points.size());
  const JobKind& kind = kind_of(*points[0].job);
  std::atomic<bool> has_reports = false;
  parallel_for(std::ssize(points), [&](std::int64_t index) {
    rows[index] = {points[index].job, outcomes[index] == Outcome::done};
    const FolderView view = inspect_folder(points[index].job->output);
    if (!view.manifest || ownership(points[index].identity, view).kind != Ownership::Kind::ours) return;
    rows[index].has_its_folder = true;
    kind.describe(*points[index].job, results[index] = view.manifest->results);
    for (auto& entry : flattened(results[index])) rows[index].results.insert(std::move(entry));
    for (const Record& record : view.manifest->records)
      rows[index].warnings.insert(record.warnings.begin(), record.warnings.end());
    if (view.manifest->output(kReportFile) != nullptr) has_reports = true;
  });
  const std::vector<report::SweepColumn> columns = columns_of(results);
  const std::string table = table_text(rows, columns);

  OutputFolder folder(points[0].job->sweep->output);
  const char* name = sweep_page_name(folder.path());
  const auto lacks_table = [&] { return read_if_there(folder.path(kSweepTable)) != table; };
  // A sweep that was finished without reports is left as it is.
  const auto lacks_page = [&] {
    return (has_reports || lacks_table()) && !is_sweep_page_of(folder.path(name), table);
  };
  if (has_sweep_table(folder.path()) && !lacks_table() && !lacks_page() && !is_in_use(folder.path()))
    return true;

  // The lock keeps a second run from removing the work folder under this one.
  if (!wait_for_lock(folder, false, stop)) return false;
  if (!may_write_sweep_table(folder.path())) throw std::runtime_error(in_the_way(folder.path(), kSweepTable));
  name = sweep_page_name(folder.path());
  if (lacks_page() && report::may_write_page_or_warn(folder.path(name))) {
    const Stopwatch clock;
    const std::string page = report::sweep_page(rows, columns, kind.sweep_pictures());
    replace(folder, name, page + sweep_page_seal(page, table));
    report::log_cost(parent_of(points[0].job->name), clock.seconds());
  }
  if (lacks_table()) {
    if (exists(folder.path(kSweepTable)))
      log::info("replacing {}, which was edited or lists other points",
                display_path(folder.path(kSweepTable)));
    replace(folder, kSweepTable, table);
    sync_folder(folder.path());
  }
  // The folder may also hold the checkpoints of the same job without its sweep.
  if (!is_output_folder(folder.path()) || list_folder(folder.work_path()).empty()) folder.remove_work();
  return true;
}

}  // namespace gridkiln
