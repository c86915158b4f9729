#pragma once

#include <sys/types.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <string>

#include "runner/base/system/stopwatch.hpp"

namespace gridkiln {

/// From now on SIGTERM, SIGINT, SIGUSR1 and SIGUSR2 only ask for a stop, however often they come.
void catch_stop_signals();

/// Those that are caught, or have been, also go to `process`; 0 ends that.
void pass_stop_signals_to(pid_t process);

/// Decides when a run stops with work left: on a signal, or before its time is up.
class StopControl {
 public:
  /// The time counts from construction.
  explicit StopControl(double max_seconds = std::numeric_limits<double>::infinity())
      : max_seconds_(max_seconds) {}

  /// The time limit holds only after this, so that every run gets somewhere.
  void note_progress() { has_progressed_ = true; }

  /// `needed` is the time that going on a little and then stopping would take.
  /// With `saves_progress`, the stop itself is the progress.
  [[nodiscard]] bool should_stop(double needed = 0, bool saves_progress = false) const;

  /// For waits, which make no progress however long they last.
  [[nodiscard]] bool should_stop_waiting() const;

  /// For checking finished files, which is no progress, and gets a moment even when the time is up.
  [[nodiscard]] bool should_stop_checking(double needed);

  [[nodiscard]] bool has_progressed() const { return has_progressed_; }
  [[nodiscard]] double seconds_left() const { return max_seconds_ - clock_.seconds(); }
  [[nodiscard]] bool has_limit() const { return std::isfinite(max_seconds_); }
  [[nodiscard]] static bool is_signalled();
  /// The number of the last one; 0 if there was none.
  [[nodiscard]] static int signal();
  [[nodiscard]] static std::string reason();

 private:
  Stopwatch clock_;
  double max_seconds_;
  std::atomic<bool> has_progressed_ = false;
  std::atomic<double> first_check_ = -1;
};

}  // namespace gridkiln
