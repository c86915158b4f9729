#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>

#include "kernels/device/stream.hpp"

namespace gridkiln {

/// Pinned memory is the host's, and a GPU copies it at full speed.
enum class Place : std::uint8_t { host, pinned, gpu };

/// How a texture reads memory: point-sampled and unconverted, so that it keeps every bit. Texels are unsigned
/// words whatever they mean, and one fetch instruction serves all types of a size.
struct TextureShape {
  int texel_bytes = 0;  // 1, 2, 4, 8 or 16
  std::size_t width = 0;
  std::size_t height = 0;  // 0 for a single row, beyond which fetches give zero; others clamp
  std::size_t pitch = 0;   // bytes
  std::size_t offset = 0;  // bytes
  auto operator<=>(const TextureShape&) const = default;
};

/// Tells AddressSanitizer, in a build that has it, where an array ends within a larger allocation of the
/// host's.
void set_off_limits(const void* first, std::size_t bytes, bool is_off_limits);

/// Uninitialised memory, aligned for any vector, and the textures that read it.
class Memory {
 public:
  /// Throws OutOfMemory or std::bad_alloc.
  Memory(Place place, std::size_t bytes);
  /// On a stream's device, and for its work alone. A GPU gives and takes small ones without stopping other
  /// streams.
  Memory(const Stream& stream, std::size_t bytes);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// Made when first asked for; 0 on the host.
  std::uint64_t texture(const TextureShape& shape);
  /// No queued kernel may still use them.
  void forget_textures_beyond(std::size_t count);

  /// What the process holds in a place now, which tests compare with the estimates.
  static std::size_t bytes_held(Place place);

 private:
  void allocate();

  Place place_;
  std::size_t bytes_;
  void* data_ = nullptr;
  bool is_pinned_ = false;
  std::shared_ptr<CUstream_st> lender_;  // if it comes from the GPU's pool
  std::map<TextureShape, std::uint64_t> textures_;
};

/// Reuses memory for one thread.
class MemoryPool {
 public:
  /// Is asked before each new allocation; throws to refuse it.
  using Guard = std::function<void(std::size_t bytes)>;
  MemoryPool(Place place, Guard guard) : place_(place), guard_(std::move(guard)) {}

  /// At least `bytes`, which are free again when the last copy of the result is gone. New memory
  /// gets `room`, if that is more.
  std::shared_ptr<Memory> borrow(std::size_t bytes, std::size_t room = 0);
  /// Frees what was not used since the last call, once it clearly outweighs the rest. No work may be queued.
  void trim();

 private:
  struct Slot {
    std::shared_ptr<Memory> memory;
    bool was_used = false;
    [[nodiscard]] bool is_lent() const { return memory.use_count() > 1; }
  };
  Place place_;
  Guard guard_;
  std::list<Slot> slots_;
};

}  // namespace gridkiln
