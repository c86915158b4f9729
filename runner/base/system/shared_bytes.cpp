#include "runner/base/system/shared_bytes.hpp"

#include <bit>

#include "runner/base/system/resources.hpp"

namespace gridkiln {
namespace {

thread_local MemoryPool* reused_bytes = nullptr;

}  // namespace

BytesReuse::BytesReuse() : pool_(Place::host, require_host_memory) { reused_bytes = &pool_; }
BytesReuse::~BytesReuse() { reused_bytes = nullptr; }

SharedBytes::SharedBytes(std::size_t room, const std::function<std::size_t(char*, std::size_t)>& fill) {
  if (reused_bytes != nullptr && room <= kMostReusedBytes) {
    // Files differ in size, and pages that are never touched cost nothing.
    memory_ = reused_bytes->borrow(room, std::bit_ceil(room));
  } else {
    require_host_memory(room);
    memory_ = std::make_shared<Memory>(Place::host, room);
  }
  char* const first = static_cast<char*>(memory_->data());
  std::string_view::operator=({first, fill(first, room)});
}

}  // namespace gridkiln
