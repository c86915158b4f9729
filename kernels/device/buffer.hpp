#pragma once

#include <span>
#include <vector>

#include "kernels/device/memory.hpp"
#include "kernels/device/stream.hpp"
#include "kernels/math/bits.hpp"

namespace gridkiln {

/// What a kernel sees of a Buffer. Within one launch, an element that is written may be read only by the
/// thread that writes it, and only beforehand: the texture cache does not see writes.
struct View {
  double* data = nullptr;
  std::uint64_t texture = 0;  // none on the CPU, or beyond a texture's size

  GK_PORTABLE double operator[](int index) const {
#ifdef __CUDA_ARCH__
    if (texture != 0) return reinterpret_bits<double>(tex1Dfetch<uint2>(texture, index));
#endif
    return data[index];
  }
};

/// An array on a stream's device, or on its host. Copies share the elements. The stream must outlive all use.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Stream& stream, std::size_t count, std::shared_ptr<Memory> memory)
      : stream_(&stream), count_(count), memory_(std::move(memory)) {}
  /// Filled with zeros.
  Buffer(const Stream& stream, std::size_t count) {
    reserve(stream, count);
    clear();
  }
  Buffer(const Stream& stream, std::span<const T> values) { assign(stream, values); }

  [[nodiscard]] T* data() const { return memory_ ? static_cast<T*>(memory_->data()) : nullptr; }
  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] std::uint64_t texture(const TextureShape& shape) const { return memory_->texture(shape); }
  /// All of it as one row of texels; 0 if no texture can hold that.
  [[nodiscard]] std::uint64_t texture(int texel_bytes) const {
    const std::size_t texels = count_ * sizeof(T) / texel_bytes;
    return texels > 0 && texels <= stream_->texture_limits().length ? texture({texel_bytes, texels}) : 0;
  }
  [[nodiscard]] View view() const { return {data(), texture(sizeof(T))}; }

  /// Growing discards the contents.
  void reserve(const Stream& stream, std::size_t count) {
    if (memory_ && count <= count_) return;
    *this = {};
    *this = {stream, count, std::make_shared<Memory>(stream, count * sizeof(T))};
  }
  void clear() const { stream_->clear(data(), count_ * sizeof(T)); }
  /// Copies `values` to the start.
  void write(std::span<const T> values) const { stream_->copy(data(), values.data(), values.size_bytes()); }
  void assign(const Stream& stream, std::span<const T> values) {
    reserve(stream, values.size());
    write(values);
  }
  /// The first `count` elements, once the stream's work is done.
  [[nodiscard]] std::vector<T> read(std::size_t count) const {
    std::vector<T> values(count);
    stream_->read_back(values.data(), data(), count * sizeof(T));
    return values;
  }

 private:
  const Stream* stream_ = nullptr;
  std::size_t count_ = 0;
  std::shared_ptr<Memory> memory_;
};

}  // namespace gridkiln
