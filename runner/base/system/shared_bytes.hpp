#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace gridkiln {

/// Bytes that never change, and last as long as any copy of this. A thread uses their memory again, which
/// spares a batch the page faults of fresh memory for each file; so the last copy must end on that thread.
class SharedBytes : public std::string_view {
 public:
  /// `fill` returns how much of the room it has used. Throws OutOfMemory first, if there is no such room.
  SharedBytes(std::size_t room, const std::function<std::size_t(char* data, std::size_t room)>& fill);
  explicit SharedBytes(std::string_view copied)
      : SharedBytes(copied.size(), [&](char* data, std::size_t room) { return copied.copy(data, room); }) {}

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace gridkiln
