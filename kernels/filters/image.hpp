#pragma once

#include <array>
#include <stdexcept>
#include <vector>

#include "kernels/device/buffer.hpp"
#include "kernels/filters/border.hpp"
#include "kernels/filters/samples.hpp"

namespace gridkiln::filters {

/// Read access to one channel. On the CPU it is float32 in memory. On the GPU it is a texture, which may
/// still hold the file's interleaved samples: the first filter converts as it reads.
struct PlaneView {
  ImageSize size;
  float* cells = nullptr;  // null while the samples are interleaved
  std::int64_t pitch = 0;  // cells
  std::uint64_t texture = 0;
  std::uint64_t wide_texture = 0;  // the same rows, four samples to a texel; for 8-bit and float32 samples
  int step = 1;                    // the channel is at texel x * step + offset
  int offset = 0;
  SampleType type = SampleType::float32;

#ifdef __CUDACC__
  [[nodiscard]] __device__ __forceinline__ float texel_of(int x) const {
    return static_cast<float>(x * step + offset);
  }

  /// Rows beyond the edges are clamped.
  [[nodiscard]] __device__ __forceinline__ std::uint32_t fetch(float texel, float y) const {
    return tex2D<unsigned>(texture, texel, y);
  }

  /// As decode_sample, but without branches: each would make a thread wait for one fetch before the next.
  [[nodiscard]] __device__ __forceinline__ float decode(std::uint32_t bits) const {
    const bool is_byte = type == SampleType::uint8;
    float value = normalise(bits, is_byte ? 255.0F : 65535.0F, is_byte ? 1 / 255.0F : 1 / 65535.0F);
    asm("{ .reg .pred is_half, is_float; .reg .b16 low;"
        "  setp.eq.u32 is_half, %2, %3; setp.eq.u32 is_float, %2, %4; cvt.u16.u32 low, %1;"
        "  @is_half cvt.f32.f16 %0, low; @is_float mov.b32 %0, %1; }"
        : "+f"(value)
        : "r"(bits), "r"(static_cast<unsigned>(type)), "n"(static_cast<unsigned>(SampleType::half)),
          "n"(static_cast<unsigned>(SampleType::float32)));
    return value;
  }
#endif

  /// The position must be inside.
  GK_PORTABLE float operator()(int x, int y) const {
#ifdef __CUDA_ARCH__
    return decode(fetch(texel_of(x), static_cast<float>(y)));
#else
    return cells[y * pitch + x];
#endif
  }

  GK_PORTABLE float operator()(int x, int y, Border border) const {
    x = border_position(x, size.width, border);
    y = border_position(y, size.height, border);
    return x == kOutside || y == kOutside ? 0.0F : (*this)(x, y);
  }
};

/// A channel that is written once and then only read, so images share the ones that a filter leaves alone.
struct Plane {
  Buffer<std::byte> memory;
  PlaneView view;
};

/// Takes (u, v) to (xx u + xy v + x, yx u + yy v + y).
struct Affine {
  double xx = 1;
  double xy = 0;
  double yx = 0;
  double yy = 1;
  double x = 0;
  double y = 0;

  std::array<double, 2> operator()(double u, double v) const {
    return {xx * u + xy * v + x, yx * u + yy * v + y};
  }
  /// `first`, and then this.
  Affine operator*(const Affine& first) const {
    const auto [u, v] = (*this)(first.x, first.y);
    return {xx * first.xx + xy * first.yx,
            xx * first.xy + xy * first.yy,
            yx * first.xx + yy * first.yx,
            yx * first.xy + yy * first.yy,
            u,
            v};
  }
  [[nodiscard]] Affine inverse() const {
    const double area = xx * yy - xy * yx;
    return Affine{yy / area, -xy / area, -yx / area, xx / area} * Affine{.x = -x, .y = -y};
  }
  bool operator==(const Affine&) const = default;
};

/// OpenEXR's windows: where the pixels lie, and the frame that is shown.
struct Placement {
  Pixel origin;
  Rect display;
  Affine to_source = {};  // from a place here to the same in the file, in pixels from the top-left corner
};

struct Image {
  std::vector<Plane> planes;  // the colours, then alpha if there is one, then extras
  int colours = 1;
  bool has_alpha = false;
  bool is_premultiplied = false;  // filters convert when they need the other form
  Placement placement = {};
  bool may_emit = false;  // its file can hold colour where alpha is 0; see alpha.cpp

  [[nodiscard]] ImageSize size() const { return planes[0].view.size; }
  [[nodiscard]] int channels() const { return static_cast<int>(planes.size()); }
  [[nodiscard]] const PlaneView& alpha() const { return planes[colours].view; }
};

/// The image does not suit a filter; the message says how.
struct FilterError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What is known of an image before its samples are.
struct ImageShape {
  ImageSize size;
  int channels = 1;
  int colours = 1;
  bool has_alpha = false;
  bool operator==(const ImageShape&) const = default;
};

inline ImageShape shape_of(const Image& image) {
  return {image.size(), image.channels(), image.colours, image.has_alpha};
}

}  // namespace gridkiln::filters
