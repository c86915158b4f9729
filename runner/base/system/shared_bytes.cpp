#include "runner/base/system/shared_bytes.hpp"

#include "kernels/device/memory.hpp"
#include "runner/base/system/resources.hpp"

namespace gridkiln {
namespace {

std::shared_ptr<Memory> borrow_host_memory(std::size_t bytes) {
  constexpr std::size_t kMostReused = 32 << 20;
  constexpr unsigned kBetweenTrims = 8;  // about as many as a file takes
  if (bytes > kMostReused) return MemoryPool(Place::host, require_host_memory).borrow(bytes);
  thread_local MemoryPool pool(Place::host, require_host_memory);
  thread_local unsigned count = 0;
  if (++count % kBetweenTrims == 0) pool.trim();
  return pool.borrow(bytes);
}

}  // namespace

SharedBytes::SharedBytes(std::size_t room, const std::function<std::size_t(char*, std::size_t)>& fill) {
  const std::shared_ptr<Memory> memory = borrow_host_memory(room);
  char* const first = static_cast<char*>(memory->data());
  std::string_view::operator=({first, fill(first, room)});
  memory_ = memory;
}

}  // namespace gridkiln
