#pragma once

#include <sys/mman.h>

#include <memory>
#include <new>
#include <span>
#include <type_traits>

namespace gridkiln {

/// Values that processes forked later share, and that outlive their crashes.
template <class Value>
class SharedArray : public std::span<Value> {
  static_assert(std::is_trivially_destructible_v<Value>);

 public:
  explicit SharedArray(std::size_t count) : std::span<Value>(map(count), count) {
    // Fresh pages are zero, and cost nothing until they are written.
    if constexpr (!std::is_arithmetic_v<Value>)
      std::uninitialized_value_construct(this->begin(), this->end());
  }
  SharedArray(const SharedArray&) = delete;
  SharedArray& operator=(const SharedArray&) = delete;
  ~SharedArray() { munmap(this->data(), this->size_bytes()); }

 private:
  static Value* map(std::size_t count) {
    void* memory =
        mmap(nullptr, count * sizeof(Value), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return static_cast<Value*>(memory);
  }
};

}  // namespace gridkiln
