#pragma once

// The frame around every report.
#include <functional>

#include "runner/report/page_file.hpp"
#include "runner/store/output_folder.hpp"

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
  void add_settings(const std::string& heading, const std::string& job_json);

  [[nodiscard]] std::string text() const;
};

/// At the debug level, for benchmarks to add up.
void log_cost(const std::string& name, double seconds);

}  // namespace gridkiln::report
