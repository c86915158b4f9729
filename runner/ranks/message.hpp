#pragma once

#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/math/portable.hpp"

namespace gridkiln::ranks {

/// Values for another rank, which takes them in the order in which they were put. All ranks run one build,
/// so they travel as they lie in memory.
class Message {
 public:
  template <class... Values>
  static Message of(const Values&... values) {
    Message message;
    message.put(values...);
    return message;
  }

  /// Each is plain data, a string, or a vector of plain data.
  template <class... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }
  template <class... Values>
  void take(Values&... values) {
    (take_one(values), ...);
  }
  template <class Value>
  Value next() {
    Value value{};
    take_one(value);
    return value;
  }

  /// For cells, which are written and read in place. Both are aligned for any number.
  char* put_bytes(std::size_t count) {
    const std::size_t first = size_;
    size_ += round_up(count, kAlignment);
    if (size_ > bytes_.size()) bytes_.resize(size_);
    return bytes_.data() + first;
  }
  char* take_bytes(std::size_t count) {
    const std::size_t first = taken_;
    taken_ += round_up(count, kAlignment);
    if (taken_ > size_) throw std::runtime_error("a message is cut short; do all ranks run the same build?");
    return bytes_.data() + first;
  }

  /// Keeps the memory.
  void clear() { size_ = taken_ = 0; }
  [[nodiscard]] std::span<const char> bytes() const { return {bytes_.data(), size_}; }

 private:
  static constexpr std::size_t kAlignment = 8;

  template <class Value>
  void put_one(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      std::memcpy(put_bytes(sizeof value), &value, sizeof value);
    } else {
      const auto items = std::as_bytes(std::span(value));
      static_assert(std::is_trivially_copyable_v<typename Value::value_type>);
      put_one(value.size());
      if (!items.empty()) std::memcpy(put_bytes(items.size()), items.data(), items.size());
    }
  }
  template <class Value>
  void take_one(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      std::memcpy(&value, take_bytes(sizeof value), sizeof value);
    } else {
      value.resize(next<std::size_t>());
      const auto items = std::as_writable_bytes(std::span(value));
      if (!items.empty()) std::memcpy(items.data(), take_bytes(items.size()), items.size());
    }
  }

  std::vector<char> bytes_;
  std::size_t size_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace gridkiln::ranks
