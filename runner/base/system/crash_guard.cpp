#include "runner/base/system/crash_guard.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "runner/base/files/files.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

CrashHistory* current_history = nullptr;

std::size_t key_of(const std::string& task) { return std::hash<std::string>{}(task) | 1U; }

std::string sealed(const std::string& path) { return fmt::format("{} {}", path, key_of(path)); }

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
  trail.in_flight[*slot_].outputs_before = trail.output_bytes.load();
  this_thread_task.is_guarded = true;
}

CrashGuard::~CrashGuard() {
  if (!slot_) return;
  this_thread_task.is_guarded = false;
  CrashHistory::Trail::Slot& slot = current_history->shared_[0].in_flight[*slot_];
  slot.outputs_before = CrashHistory::kNotBegun;
  slot.task = 0;
}

void CrashGuard::note_output(const std::string& path) const {
  if (!slot_) return;
  const std::span<char> ring = current_history->outputs_;
  const std::string note = '\0' + sealed(path);
  std::size_t at = current_history->shared_[0].output_bytes.fetch_add(note.size());
  for (const char c : note) ring[at++ % ring.size()] = c;
}

int CrashGuard::suspicion(const std::string& task) {
  if (current_history == nullptr || current_history->suspects_.empty()) return 0;
  const auto known = current_history->suspects_.find(key_of(task));
  return known != current_history->suspects_.end() ? known->second.last_crash : 0;
}

CrashHistory::CrashHistory() { current_history = this; }
CrashHistory::~CrashHistory() { current_history = nullptr; }

void CrashHistory::remove_outputs(std::size_t from, std::size_t to) const {
  std::string notes;
  for (std::size_t at = std::max(from, to - std::min(to, outputs_.size())); at < to; ++at)
    notes += outputs_[at % outputs_.size()];
  for (const std::string& note : split(notes, '\0')) {
    if (const std::string path = note.substr(0, note.rfind(' ')); note == sealed(path)) try_to_remove(path);
  }
}

std::size_t CrashHistory::note_crash(const std::string& cause) {
  Trail& trail = shared_[0];
  const std::size_t written = trail.output_bytes.exchange(0);
  std::size_t first_tainted = written;
  std::vector<std::size_t> keys;
  for (Trail::Slot& slot : trail.in_flight) {
    if (slot.task == 0) continue;
    keys.push_back(slot.task.exchange(0));
    first_tainted = std::min(first_tainted, slot.outputs_before.exchange(kNotBegun));
  }
  remove_outputs(first_tainted, written);
  ++crashes_;
  for (const std::size_t key : keys) {
    Suspect& suspect = suspects_[key];
    suspect = {crashes_, suspect.crashes_alone + (keys.size() == 1 ? 1 : 0), cause};
  }
  return keys.size();
}

}  // namespace gridkiln
