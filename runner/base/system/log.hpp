#pragma once

// Logging to standard error.
#include <fmt/format.h>
#include <string>
#include <vector>

namespace gridkiln::log {

std::vector<std::string> level_names();
void configure(const std::string& level, bool as_json);
/// For a process that another speaks for.
void keep_to_errors();

enum class Level : std::uint8_t { debug, info, warn, error };
/// A message is one line, whatever the names in it hold.
void write(Level of, const std::string& message);

struct Logger {
  Level level;
  template <class... Values>
  void operator()(fmt::format_string<Values...> format, Values&&... values) const {
    write(level, fmt::format(format, std::forward<Values>(values)...));
  }
};
constexpr Logger debug{Level::debug}, info{Level::info}, warn{Level::warn}, error{Level::error};

/// Mistakes in a job file or a command line, one a line. As text they have no prefix, for editors to read.
void mistakes(const std::string& lines);

/// Whether there is a terminal to show a status line on.
bool has_status_line();

/// Keeps `text` below the log until it is replaced; empty text removes it.
void set_status_line(const std::string& text);

}  // namespace gridkiln::log
