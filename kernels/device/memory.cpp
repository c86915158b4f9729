#include "kernels/device/memory.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>

#include "kernels/device/device.hpp"
#include "kernels/device/parallel.hpp"
#include "kernels/math/portable.hpp"

#ifdef GK_CHECKS_ADDRESSES
#include <sanitizer/asan_interface.h>
#endif
#ifdef __CUDACC__
#include "kernels/device/cuda_check.cuh"
#endif

namespace gridkiln {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = 2 << 20;

/// Huge pages are faulted in, and pinned, several times as fast.
bool takes_huge_pages(std::size_t bytes) { return bytes >= 2 * kHugePage; }

std::align_val_t alignment_of(Place place, std::size_t bytes) {
  return std::align_val_t{takes_huge_pages(bytes) ? kHugePage : place == Place::pinned ? kPage : kCacheLine};
}

/// Where the next array starts within its first huge page. Intel's CPUs take twice as long over a loop that
/// loads from one array and stores to another at the same place in such a page.
std::size_t next_stagger() {
  static std::atomic<std::size_t> count;
  return count++ % 7 * (kPage + 9 * kCacheLine);
}

std::atomic<std::size_t>& held_in(Place place) {
  static std::array<std::atomic<std::size_t>, 3> held;
  return held[static_cast<std::size_t>(place)];
}

#ifdef __CUDACC__
/// The pages are touched first, since the driver would do that under a lock that stops every launch.
bool pin(char* memory, std::size_t bytes) {
  parallel_ranges(divide_up(bytes, kPage), 2 * kHugePage / kPage, [&](std::size_t begin, std::size_t end) {
    for (std::size_t page = begin; page < end; ++page) memory[page * kPage] = 0;
  });
  const bool is_pinned = cudaHostRegister(memory, bytes, cudaHostRegisterDefault) == cudaSuccess;
  cudaGetLastError();  // without it, copies are only slower
  return is_pinned;
}

void* allocate_on_gpu(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t available = 0;
    std::size_t total = 0;
    cudaMemGetInfo(&available, &total);
    throw OutOfMemory("GPU", bytes, available);
  }
  check(status, "allocating memory");
  return memory;
}

cudaTextureObject_t make_texture(char* memory, const TextureShape& shape) {
  const int bits = 8 * smaller(shape.texel_bytes, 4);
  const int more = shape.texel_bytes == 16 ? bits : 0;
  const cudaChannelFormatDesc format{bits, shape.texel_bytes >= 8 ? bits : 0, more, more,
                                     cudaChannelFormatKindUnsigned};
  cudaResourceDesc resource{};
  resource.resType = shape.height == 0 ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
  if (shape.height == 0)
    resource.res.linear = {memory + shape.offset, format, shape.width * shape.texel_bytes};
  if (shape.height != 0)
    resource.res.pitch2D = {memory + shape.offset, format, shape.width, shape.height, shape.pitch};
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), "creating a texture");
  return texture;
}
#endif

}  // namespace

void set_off_limits([[maybe_unused]] const void* first, [[maybe_unused]] std::size_t bytes,
                    [[maybe_unused]] bool is_off_limits) {
#ifdef GK_CHECKS_ADDRESSES
  (is_off_limits ? __asan_poison_memory_region : __asan_unpoison_memory_region)(first, bytes);
#endif
}

Memory::Memory(Place place, std::size_t bytes) : place_(place), bytes_(bytes) {
  allocate();
  held_in(place_) += bytes;
}

Memory::Memory(const Stream& stream, std::size_t bytes)
    : place_(stream.is_gpu() ? Place::gpu : Place::host), bytes_(bytes) {
#ifdef __CUDACC__
  constexpr std::size_t kLargestLoan = 8 << 20;
  constexpr std::size_t kTextureAlignment = 512;
  if (stream.is_gpu() && bytes > 0 && bytes <= kLargestLoan) {
    if (cudaMallocAsync(&data_, round_up(bytes, kTextureAlignment), stream) == cudaSuccess)
      lender_ = stream.handle_;
    cudaGetLastError();  // some virtual GPUs have no pool
  }
#endif
  if (!lender_) allocate();
  held_in(place_) += bytes;
}

void Memory::allocate() {
  if (place_ != Place::gpu) {
    const bool is_huge = takes_huge_pages(bytes_);
    const std::size_t stagger = is_huge && place_ != Place::pinned ? next_stagger() : 0;
    // A page can be pinned only once, so no two may share one.
    void* start = operator new(place_ == Place::pinned ? round_up(bytes_, kPage) : stagger + bytes_,
                               alignment_of(place_, bytes_));
    if (is_huge) madvise(start, stagger + bytes_, MADV_HUGEPAGE);
    data_ = static_cast<char*>(start) + stagger;
  }
#ifdef __CUDACC__
  if (place_ == Place::gpu) data_ = allocate_on_gpu(bytes_);
  is_pinned_ = place_ == Place::pinned && pin(static_cast<char*>(data_), bytes_);
#endif
}

Memory::~Memory() {
#ifdef __CUDACC__
  if (lender_ && !textures_.empty()) cudaStreamSynchronize(lender_.get());
  forget_textures_beyond(0);
  if (is_pinned_) cudaHostUnregister(data_);
  if (place_ == Place::gpu) lender_ ? cudaFreeAsync(data_, lender_.get()) : cudaFree(data_);
#endif
  if (place_ != Place::gpu) {
    const std::align_val_t alignment = alignment_of(place_, bytes_);
    const std::size_t stagger = reinterpret_cast<std::uintptr_t>(data_) % static_cast<std::size_t>(alignment);
    operator delete(static_cast<char*>(data_) - stagger, alignment);
  }
  held_in(place_) -= bytes_;
}

std::uint64_t Memory::texture(const TextureShape& shape) {
  if (place_ != Place::gpu) return 0;
#ifdef __CUDACC__
  if (!textures_.contains(shape)) textures_.emplace(shape, make_texture(static_cast<char*>(data_), shape));
#endif
  return textures_.at(shape);
}

void Memory::forget_textures_beyond(std::size_t count) {
  if (textures_.size() <= count) return;
#ifdef __CUDACC__
  for (const auto& [shape, texture] : textures_) cudaDestroyTextureObject(texture);
#endif
  textures_.clear();
}

std::size_t Memory::bytes_held(Place place) { return held_in(place); }

std::shared_ptr<Memory> MemoryPool::borrow(std::size_t bytes, std::size_t room) {
  constexpr std::size_t kGranule = 1 << 16;
  Slot* best = nullptr;
  for (Slot& slot : slots_) {
    const std::size_t has = slot.memory->bytes();
    const bool fits = !slot.is_lent() && has >= bytes && has <= 4 * bytes + kGranule;
    if (fits && (best == nullptr || has < best->memory->bytes())) best = &slot;
  }
  if (best == nullptr) {
    if (guard_) guard_(bytes);
    best = &slots_.emplace_back(
        Slot{std::make_shared<Memory>(place_, round_up(larger(bytes + 1, room), kGranule))});
  }
  best->was_used = true;
  char* const first = static_cast<char*>(best->memory->data());
  if (place_ == Place::host) {
    set_off_limits(first, bytes, false);
    set_off_limits(first + bytes, best->memory->bytes() - bytes, true);
  }
  return best->memory;
}

void MemoryPool::trim() {
  constexpr std::size_t kTolerated = 16 << 20;
  constexpr std::size_t kMostTextures = 16;
  std::size_t used = 0;
  std::size_t idle = 0;
  for (const Slot& slot : slots_) (slot.was_used || slot.is_lent() ? used : idle) += slot.memory->bytes();
  if (idle > used + kTolerated)
    slots_.remove_if([](const Slot& slot) { return !slot.was_used && !slot.is_lent(); });
  for (Slot& slot : slots_) {
    slot.was_used = false;
    if (!slot.is_lent()) slot.memory->forget_textures_beyond(kMostTextures);
  }
}

}  // namespace gridkiln
