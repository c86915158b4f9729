#pragma once

// Arrays that live on either device; on a GPU they are read through textures. With CUDA, only nvcc may
// compile what includes this.
#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/device/parallel.hpp"
#include "kernels/device/queue.hpp"
#include "kernels/math/bits.hpp"

namespace gridkiln {

/// What a kernel sees of a Buffer. Within one launch, an element that is written may be read only by the
/// thread that writes it, and only beforehand: the texture cache does not see writes.
template <class T>
struct View {
  T* data = nullptr;
  unsigned long long texture = 0;  // none on the CPU, or beyond a texture's size

  GK_PORTABLE T operator[](int index) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, double>) {
      if (texture != 0) return reinterpret_bits<double>(tex1Dfetch<int2>(texture, index));
    }
#endif
    return data[index];
  }
};

template <class T>
class Buffer {
 public:
  Buffer() = default;

  /// Filled with zeros. Throws OutOfMemory.
  Buffer(const Queue& queue, std::size_t count) : Buffer(queue, count, Uninitialised{}) { clear(); }

  Buffer(const Queue& queue, std::span<const T> values) : Buffer(queue, values.size(), Uninitialised{}) {
    write(values);
  }

  [[nodiscard]] View<T> view() const { return view_; }
  [[nodiscard]] T* data() const { return view_.data; }
  [[nodiscard]] std::size_t size() const { return count_; }

  void clear() {
#ifdef __CUDACC__
    if (queue_->is_gpu()) return on_gpu_.clear(queue_->stream());
#endif
    parallel_ranges(static_cast<std::int64_t>(count_), kGrain, [&](std::int64_t begin, std::int64_t end) {
      std::fill(data() + begin, data() + end, T{});
    });
  }

  /// Copies `values` to the start.
  void write(std::span<const T> values) { copy_rows(data(), 0, values.data(), 0, values.size(), 1); }

  /// Makes room if need be, and writes.
  void assign(const Queue& queue, std::span<const T> values) {
    reserve(queue, values.size());
    write(values);
  }

  /// Growing discards the contents.
  void reserve(const Queue& queue, std::size_t count) {
    if (queue_ == nullptr || count > count_) *this = Buffer(queue, count, Uninitialised{});
  }

  /// The first `count` elements, once the queue's work is done.
  [[nodiscard]] std::vector<T> read(std::size_t count) const {
    std::vector<T> values(count);
    if (count == 0) queue_->wait();
    copy_rows(values.data(), 0, data(), 0, count, 1);
    return values;
  }

  /// Copies `rows` rows of `width` elements between this buffer and the host, in either direction.
  void copy_rows(T* to, std::size_t to_pitch, const T* from, std::size_t from_pitch, std::size_t width,
                 int rows) const {
    if (width == 0) return;
#ifdef __CUDACC__
    if (queue_->is_gpu()) {
      check(rows == 1 ? cudaMemcpyAsync(to, from, width * sizeof(T), cudaMemcpyDefault, queue_->stream())
                      : cudaMemcpy2DAsync(to, to_pitch * sizeof(T), from, from_pitch * sizeof(T),
                                          width * sizeof(T), rows, cudaMemcpyDefault, queue_->stream()),
            "copying memory");
      return queue_->stream().wait();
    }
#endif
    parallel_ranges(rows, row_grain(static_cast<std::int64_t>(width)),
                    [&](std::int64_t begin, std::int64_t end) {
                      for (std::int64_t row = begin; row < end; ++row)
                        std::copy_n(from + row * from_pitch, width, to + row * to_pitch);
                    });
  }

 private:
  static constexpr std::int64_t kGrain = 1 << 16;
  struct Uninitialised {};

  Buffer(const Queue& queue, std::size_t count, Uninitialised /*tag*/) : queue_(&queue), count_(count) {
#ifdef __CUDACC__
    if (queue.is_gpu()) {
      on_gpu_ = DeviceArray<T>(std::max<std::size_t>(count, 1));
      view_.data = on_gpu_.data();
      if (std::is_same_v<T, double> && count > 0 && count <= queue.most_texels())
        view_.texture = texture_.emplace(Texture::linear<int2>(data(), count)).handle();
      return;
    }
#endif
    on_host_ = std::make_unique_for_overwrite<T[]>(count);
    view_.data = on_host_.get();
  }

  const Queue* queue_ = nullptr;
  std::size_t count_ = 0;
  View<T> view_;
  std::unique_ptr<T[]> on_host_;
#ifdef __CUDACC__
  DeviceArray<T> on_gpu_;
  std::optional<Texture> texture_;
#endif
};

}  // namespace gridkiln
