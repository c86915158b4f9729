#include "runner/system/crash_guard.hpp"

#include <unistd.h>

#include <stdexcept>
#include <vector>

namespace gridkiln {
namespace {

constexpr std::size_t kSlots = 8192;  // more than there can be threads

CrashHistory* current_history = nullptr;

std::size_t key_of(const std::string& task) { return std::hash<std::string>{}(task) | 1U; }

/// exit() first destroys the calling thread's own objects, and then those that other threads are still using.
/// So when a codec calls it, the worker ends here, before those threads can record nonsense.
struct ThreadInTask {
  bool is_guarded = false;
  ~ThreadInTask() {
    if (is_guarded) _exit(1);
  }
};
thread_local ThreadInTask this_thread_task;

}  // namespace

CrashGuard::CrashGuard(const std::string& task) {
  if (current_history == nullptr || this_thread_task.is_guarded) return;
  CrashHistory& history = *current_history;
  const std::size_t key = key_of(task);
  if (const auto known = history.suspects_.find(key); known == history.suspects_.end()) {
    among_others_ = std::shared_lock(history.turns_);
  } else if (known->second.crashes_alone < 2) {
    alone_ = std::unique_lock(history.turns_);
  } else {
    throw std::runtime_error("a codec crashed on it (" + known->second.cause +
                             "); the file may be damaged, or need saving in another format");
  }
  history.has_seen_tasks_[0] = true;
  for (std::size_t at = key; slot_ == nullptr; ++at) {
    std::size_t free = 0;
    if (history.in_flight_[at % kSlots].compare_exchange_strong(free, key))
      slot_ = &history.in_flight_[at % kSlots];
  }
  this_thread_task.is_guarded = true;
}

CrashGuard::~CrashGuard() {
  if (slot_ == nullptr) return;
  this_thread_task.is_guarded = false;
  *slot_ = 0;
}

int CrashGuard::suspicion(const std::string& task) {
  if (current_history == nullptr || current_history->suspects_.empty()) return 0;
  const auto known = current_history->suspects_.find(key_of(task));
  return known != current_history->suspects_.end() ? known->second.last_crash : 0;
}

CrashHistory::CrashHistory() : in_flight_(kSlots) { current_history = this; }
CrashHistory::~CrashHistory() { current_history = nullptr; }

std::size_t CrashHistory::note_crash(const std::string& cause) {
  std::vector<std::size_t> keys;
  for (std::atomic<std::size_t>& slot : in_flight_) {
    if (const std::size_t key = slot.exchange(0); key != 0) keys.push_back(key);
  }
  ++crashes_;
  for (const std::size_t key : keys) {
    Suspect& suspect = suspects_[key];
    suspect = {crashes_, suspect.crashes_alone + (keys.size() == 1 ? 1 : 0), cause};
  }
  return keys.size();
}

}  // namespace gridkiln
