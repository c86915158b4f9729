#include "runner/job/sweep_folder.hpp"

#include <filesystem>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/report/page_file.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {
namespace {

/// Where the same job without its sweep has put its own report.html.
constexpr const char* kPageBesideJob = "sweep.html";

}  // namespace

const char* sweep_page_name(const std::string& folder) {
  return is_output_folder(folder) ? kPageBesideJob : kReportFile;
}

std::string sweep_page_seal(std::string_view page, std::string_view table) {
  Sha256 hash;
  hash.add(page);
  hash.add(table);
  return "<!-- " + hash.digest() + " -->\n";
}

bool is_sweep_page_of(const std::string& path, std::string_view table) {
  if (!report::is_page(path, report::ReportKind::sweep)) return false;
  const std::string page = read_file(path);
  const std::string_view sealed = std::string_view(page).substr(0, page.rfind("<!-- "));
  return page.substr(sealed.size()) == sweep_page_seal(sealed, table);
}

bool has_sweep_table(const std::string& folder) {
  return first_bytes(folder + "/" + kSweepTable, kSweepTableStart.size()) == kSweepTableStart;
}

bool may_write_sweep_table(const std::string& folder) {
  const std::string path = folder + "/" + kSweepTable;
  const std::optional<std::string> start = first_bytes(path, kSweepTableStart.size());
  return !exists(path) ||
         (start && kSweepTableStart.starts_with(*start));  // one that was cut short is still ours
}

void withdraw_sweep_table(const Job& point) {
  if (!point.sweep) return;
  const std::string& folder = point.sweep->output;
  if (has_sweep_table(folder)) remove_file(folder + "/" + kSweepTable);
  for (const char* name : {kReportFile, kPageBesideJob}) {
    if (report::is_page(folder + "/" + name, report::ReportKind::sweep)) remove_file(folder + "/" + name);
  }
}

void set_sweep_page_aside(const std::string& folder) {
  const std::string page = folder + "/" + kReportFile;
  const std::string aside = folder + "/" + kPageBesideJob;
  std::error_code ignored;  // another shard may have been quicker
  if (report::is_page(page, report::ReportKind::sweep) && report::may_write_page(aside))
    std::filesystem::rename(page, aside, ignored);
}

}  // namespace gridkiln
