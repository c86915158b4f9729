#pragma once

// Logging to standard error. Only log.cpp includes spdlog, whose fmt clashes with OpenImageIO's.
#include <string>
#include <vector>

namespace gridkiln::log {

std::vector<std::string> level_names();
void configure(const std::string& level, bool as_json);

/// A message is one line, whatever the names in it hold.
void debug(const std::string& message);
void info(const std::string& message);
void warn(const std::string& message);
void error(const std::string& message);

/// Mistakes in a job file or a command line, one a line. As text they have no prefix, for editors to read.
void mistakes(const std::string& lines);

/// Whether there is a terminal to show a status line on.
bool has_status_line();

/// Keeps `text` below the log until it is replaced; empty text removes it.
void set_status_line(const std::string& text);

}  // namespace gridkiln::log
