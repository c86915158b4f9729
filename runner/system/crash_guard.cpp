#include "runner/system/crash_guard.hpp"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace gridkiln {
namespace {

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
  CrashHistory::Trail& trail = history.shared_[0];
  trail.has_seen_tasks = true;
  for (std::size_t at = key % trail.in_flight.size(); !slot_; at = (at + 1) % trail.in_flight.size()) {
    if (std::size_t free = 0; trail.in_flight[at].task.compare_exchange_strong(free, key)) slot_ = at;
  }
  trail.in_flight[*slot_].ended_before = trail.ended_count;
  this_thread_task.is_guarded = true;
}

CrashGuard::~CrashGuard() {
  if (!slot_) return;
  this_thread_task.is_guarded = false;
  CrashHistory::Trail& trail = current_history->shared_[0];
  trail.ended[trail.ended_count++ % trail.ended.size()] = trail.in_flight[*slot_].task.exchange(0);
}

bool CrashGuard::is_tainted(const std::string& task) {
  return current_history != nullptr && current_history->tainted_.contains(key_of(task));
}

int CrashGuard::suspicion(const std::string& task) {
  if (current_history == nullptr || current_history->suspects_.empty()) return 0;
  const auto known = current_history->suspects_.find(key_of(task));
  return known != current_history->suspects_.end() ? known->second.last_crash : 0;
}

CrashHistory::CrashHistory() { current_history = this; }
CrashHistory::~CrashHistory() { current_history = nullptr; }

std::size_t CrashHistory::note_crash(const std::string& cause) {
  Trail& trail = shared_[0];
  const std::size_t ended = trail.ended_count.exchange(0);
  std::size_t first_tainted = ended;
  std::vector<std::size_t> keys;
  for (Trail::Slot& slot : trail.in_flight) {
    if (slot.task == 0) continue;
    keys.push_back(slot.task.exchange(0));
    first_tainted = std::min(first_tainted, slot.ended_before);
  }
  for (std::size_t at = ended - std::min(ended, trail.ended.size()); at < ended; ++at) {
    const std::size_t key = trail.ended[at % trail.ended.size()];
    at < first_tainted ? void(tainted_.erase(key)) : void(tainted_.insert(key));
  }
  ++crashes_;
  for (const std::size_t key : keys) {
    Suspect& suspect = suspects_[key];
    suspect = {crashes_, suspect.crashes_alone + (keys.size() == 1 ? 1 : 0), cause};
  }
  return keys.size();
}

}  // namespace gridkiln
