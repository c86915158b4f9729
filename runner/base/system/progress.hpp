#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "runner/base/system/stopwatch.hpp"

namespace gridkiln {

/// A bar with the rate and the time left on a terminal; elsewhere an occasional line in the log.
class Progress {
 public:
  struct Work {
    std::string label;
    std::int64_t done = 0;
    std::int64_t total = 0;
    std::string unit;       // of `done` and `total`
    std::string rate_unit;  // of which there are `rate_factor` in one `unit`
    double rate_factor = 1;
  };

  explicit Progress(Work work);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// May be called from several threads.
  void add(std::int64_t amount);

  /// What is shown after `seconds`, in which `gained` was added to `work.done`.
  static std::string describe(const Work& work, std::int64_t gained, double seconds, bool with_bar);

 private:
  Work work_;
  bool has_terminal_;
  Stopwatch clock_;
  std::mutex mutex_;
  std::int64_t gained_ = 0;
  double next_report_;
};

}  // namespace gridkiln
