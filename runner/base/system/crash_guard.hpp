#pragma once

// Finds the file on which a codec crashes. A crash may come of another thread's damage to the heap, so the
// tasks in flight are only suspects at first. In later workers each runs alone, and the one that has crashed
// alone twice is the culprit. What was written beside a suspect may have got its damage, and is removed.
#include <array>
#include <atomic>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

#include "runner/base/system/shared_array.hpp"

namespace gridkiln {

/// Marks a task, such as decoding one file, as in flight on this thread. Does nothing without a supervisor,
/// or within another guard.
class CrashGuard {
 public:
  /// `task` must be the same in every worker. Throws std::runtime_error, with the cause, for a culprit.
  explicit CrashGuard(const std::string& task);
  CrashGuard(const CrashGuard&) = delete;
  CrashGuard& operator=(const CrashGuard&) = delete;
  ~CrashGuard();

  /// The number of the last crash that the task was in flight for, from 1; 0 for none. Take the highest
  /// first, before another file can have damaged the heap.
  [[nodiscard]] static int suspicion(const std::string& task);

  /// Call before the task gives a file its name.
  void note_output(const std::string& path) const;

 private:
  std::optional<std::size_t> slot_;
  std::shared_lock<std::shared_mutex> among_others_;
  std::unique_lock<std::shared_mutex> alone_;
};

/// The supervisor's side. Guards work while it exists, and workers see it as it was when they were forked.
class CrashHistory {
 public:
  CrashHistory();
  ~CrashHistory();

  /// Call when a worker has died. Returns the number of tasks that it had in flight.
  std::size_t note_crash(const std::string& cause);

  /// Whether the last worker got as far as an output. Ask before `note_crash`.
  [[nodiscard]] bool has_seen_outputs() const { return shared_[0].output_bytes > 0; }

  /// Whether any worker has begun a task.
  [[nodiscard]] bool has_seen_tasks() const { return shared_[0].has_seen_tasks; }

 private:
  friend class CrashGuard;
  struct Suspect {
    int last_crash = 0;
    int crashes_alone = 0;
    std::string cause;
  };

  static constexpr std::size_t kNotBegun = std::numeric_limits<std::size_t>::max();

  /// What a worker writes. Tasks go by their hashes.
  struct Trail {
    struct Slot {
      std::atomic<std::size_t> task;  // 0 if it is free
      std::atomic<std::size_t> outputs_before = kNotBegun;
    };
    std::array<Slot, 8192> in_flight;  // more than there can be threads
    std::atomic<std::size_t> output_bytes;
    std::atomic<bool> has_seen_tasks;
  };

  void remove_outputs(std::size_t from, std::size_t to) const;

  SharedArray<Trail> shared_{1};

  /// A ring of paths, each between a zero and its hash. Files are deleted by it, and a worker may have
  /// scribbled anywhere.
  SharedArray<char> outputs_{std::size_t{4} << 20U};
  std::map<std::size_t, Suspect> suspects_;
  int crashes_ = 0;
  std::shared_mutex turns_;
};

}  // namespace gridkiln
