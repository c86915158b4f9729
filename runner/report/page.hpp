#pragma once

// What all reports share: the frame around the page, and how gridkiln knows one of its own.
#include <functional>

#include "runner/io/output_folder.hpp"
#include "runner/report/picture.hpp"

namespace gridkiln::report {

enum class PageKind : std::uint8_t { job, sweep };

struct Page {
  PageKind kind = PageKind::job;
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

/// Whether gridkiln wrote the file as a page of that kind.
bool is_page(const std::string& path, PageKind kind);

/// False if something is there that gridkiln did not write.
bool may_write_page(const std::string& path);

/// The same, with a warning if not. Work that was begun beside a stranger's file is not failed for it.
bool may_write_page_or_warn(const std::string& path);

/// None if the file is no page, or has none.
Picture read_icon(const std::string& path);

}  // namespace gridkiln::report
