#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "kernels/device/memory.hpp"

namespace gridkiln {

constexpr std::size_t kMostReusedBytes = 32 << 20;

/// While it lives, the SharedBytes that this thread makes use each other's memory again, which spares a batch
/// the page faults of fresh memory for each file. A thread has one at a time.
class BytesReuse {
 public:
  BytesReuse();
  BytesReuse(const BytesReuse&) = delete;
  BytesReuse& operator=(const BytesReuse&) = delete;
  ~BytesReuse();

  /// Call between files.
  void trim() { pool_.trim(); }

 private:
  MemoryPool pool_;
};

/// Bytes that never change, and last as long as any copy of this.
class SharedBytes : public std::string_view {
 public:
  /// `fill` returns how much of the room it has used. Throws OutOfMemory first, if there is no such room.
  SharedBytes(std::size_t room, const std::function<std::size_t(char* data, std::size_t room)>& fill);
  explicit SharedBytes(std::string_view copied)
      : SharedBytes(copied.size(), [&](char* data, std::size_t room) { return copied.copy(data, room); }) {}

 private:
  std::shared_ptr<Memory> memory_;
};

}  // namespace gridkiln
