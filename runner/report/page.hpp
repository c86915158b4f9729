#pragma once

// The frame around every report.
#include <functional>
#include <span>
#include <string>

#include "runner/base/text/json.hpp"
#include "runner/report/html.hpp"
#include "runner/report/page_file.hpp"
#include "runner/report/warning_list.hpp"
#include "runner/store/output_folder.hpp"
#include "runner/store/results.hpp"

namespace gridkiln::report {

struct Report {
  ReportKind kind = ReportKind::job;
  std::string title;
  std::string summary = {};
  bool has_failures = false;
  Picture icon = {};  // a sweep's table takes it from here, so that it decodes nothing
  Html body = {};

  /// Adds what `make` returns. If that throws, the page says why in its place, and the job goes on.
  void add_section(const std::string& heading, const std::function<Html()>& make);
  void add_warnings(const WarningList& warnings);
  void add_settings(const std::string& heading, const Json& job_json);

  [[nodiscard]] std::string text() const;
};

/// At the debug level, for benchmarks to add up.
void log_cost(const std::string& name, double seconds);

/// A job's section, as people write job files: in blocks, with whatever is short on one line.
std::string settings_text(const Json& job_json);

/// Six significant digits, or a few more where that would make `values` all read the same.
int digits_for(std::span<const std::string> values);

/// `value` is as a manifest spells it. Counts are never rounded.
std::string result_text(const std::string& value, int digits);

/// A small table for each title.
Html result_tables(const Results& results, int digits);

}  // namespace gridkiln::report
