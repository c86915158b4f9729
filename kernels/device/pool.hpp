#pragma once

#include <functional>
#include <list>
#include <memory>
#include <stdexcept>

#include "kernels/math/portable.hpp"

namespace gridkiln {

/// Reuses blocks of memory for one thread. A `Block` is made from a size and has `data()`.
template <class Block>
class Pool {
 public:
  struct Loan {
    std::shared_ptr<void> memory;  // the block returns to the pool with the last copy
    Block* block;
  };

  /// `guard` is asked before each new block.
  explicit Pool(std::function<void(std::size_t)> guard = nullptr) : guard_(std::move(guard)) {}

  Loan borrow(std::size_t bytes) {
    Slot* best = nullptr;
    for (Slot& slot : slots_) {
      const bool fits = !slot.is_lent && slot.bytes >= bytes && slot.bytes <= 4 * bytes + kGranule;
      if (fits && (best == nullptr || slot.bytes < best->bytes)) best = &slot;
    }
    if (best == nullptr) {
      if (guard_) guard_(bytes);
      best = &slots_.emplace_back(round_up(bytes + 1, kGranule));
    }
    best->is_lent = best->was_used = true;
    return {{best->block.data(), [best](void* /*memory*/) { best->is_lent = false; }}, &best->block};
  }

  /// The block that `memory` is the start of.
  Block& lender_of(const void* memory) {
    for (Slot& slot : slots_) {
      if (slot.block.data() == memory) return slot.block;
    }
    throw std::logic_error("this memory is not from this pool");
  }

  /// Frees the blocks not used since the last call, once they clearly outweigh the others.
  void trim() {
    std::size_t used = 0;
    std::size_t idle = 0;
    for (const Slot& slot : slots_) (slot.was_used || slot.is_lent ? used : idle) += slot.bytes;
    if (idle > used + kTolerated)
      slots_.remove_if([](const Slot& slot) { return !slot.was_used && !slot.is_lent; });
    for (Slot& slot : slots_) slot.was_used = false;
  }

  template <class Visit>
  void for_each_idle(Visit visit) {
    for (Slot& slot : slots_) {
      if (!slot.is_lent) visit(slot.block);
    }
  }

 private:
  static constexpr std::size_t kGranule = 1 << 16;
  static constexpr std::size_t kTolerated = 16 << 20;

  struct Slot {
    explicit Slot(std::size_t size) : block(size), bytes(size) {}
    Block block;
    std::size_t bytes;
    bool is_lent = false;
    bool was_used = false;
  };

  std::function<void(std::size_t)> guard_;
  std::list<Slot> slots_;
};

/// Ordinary memory, uninitialised and aligned for any vector.
class HostBlock {
 public:
  explicit HostBlock(std::size_t bytes) : lines_(new Line[divide_up(bytes, sizeof(Line))]) {}
  [[nodiscard]] void* data() const { return lines_.get(); }

 private:
  struct alignas(64) Line {
    char first;
  };
  std::unique_ptr<Line[]> lines_;
};

}  // namespace gridkiln
