#pragma once

// Which job each warning about the settings belongs to.
#include <map>

#include "runner/config/generated_files.hpp"

namespace gridkiln::config {

/// Deals the warnings from reading a file to its documents, by their lines.
std::vector<std::vector<Warning>> warnings_by_document(const std::vector<Warning>& warnings,
                                                       const std::vector<Document>& documents);

/// The warnings of one document: those that hold for all its jobs, and those of single sweep points.
class JobWarnings {
 public:
  /// Logs `shared`.
  JobWarnings(std::vector<Warning> shared, Diagnostics& diagnostics);

  /// Takes the waiting warnings as one job's, and returns all that it keeps. `point` is empty outside a
  /// sweep.
  std::vector<std::string> take_for(const std::string& point);

  /// Logs each warning of the points once, with the first few that have it.
  void log_points();

 private:
  struct Points {
    std::size_t count = 0;
    std::vector<std::string> first;
  };

  std::vector<Warning> shared_;
  Diagnostics& diagnostics_;
  std::map<Warning, Points> points_;
};

}  // namespace gridkiln::config
