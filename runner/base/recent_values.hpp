#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

namespace gridkiln {

/// The last few that were added, for the points of a sweep to share. Thread-safe.
template <class Key, class Value>
class RecentValues {
 public:
  explicit RecentValues(std::size_t most) : most_(most) {}

  std::optional<Value> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Known::key);
    return found != entries_.end() ? std::optional(found->value) : std::nullopt;
  }

  void add(Key key, Value value) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == most_) entries_.pop_back();
    entries_.push_front({std::move(key), std::move(value)});
  }

 private:
  struct Known {
    Key key;
    Value value;
  };
  std::size_t most_;
  std::mutex mutex_;
  std::deque<Known> entries_;
};

}  // namespace gridkiln
