#pragma once

#include <optional>
#include <unordered_map>

#include "runner/config/job.hpp"

namespace gridkiln {

/// The folders that jobs write to, by their real paths.
class OutputMap {
 public:
  struct Owner {
    std::size_t first;  // the jobs [first, last]: one, or the points of a sweep
    std::size_t last;
  };

  /// Reports the jobs that share a folder, or lie among another's own files. `jobs` must outlive it.
  OutputMap(const std::vector<Job>& jobs, Diagnostics& diagnostics);

  /// The jobs before `index` whose folder holds `path`.
  [[nodiscard]] std::optional<Owner> producer(const std::string& path, std::size_t index) const;

 private:
  /// Null if another job has the folder.
  Owner* claim(const std::string& output, const std::string& real, std::size_t index,
               Diagnostics& diagnostics);
  void check_nesting(Diagnostics& diagnostics) const;

  const std::vector<Job>& jobs_;
  std::unordered_map<std::string, Owner> owners_;
};

}  // namespace gridkiln
