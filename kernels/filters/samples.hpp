#pragma once

// How samples are stored, and their conversion to and from the float32 that filters work in.
#include "kernels/filters/size.hpp"
#include "kernels/math/bits.hpp"

namespace gridkiln {

/// Kernels convert the first four. The rest are rare, and the caller converts them on the host.
enum class SampleType : std::uint8_t { uint8, uint16, half, float32, int8, int16, int32, uint32, float64 };

constexpr bool is_kernel_type(SampleType type) { return type <= SampleType::float32; }

GK_PORTABLE constexpr int sample_bytes(SampleType type) {
  if (type == SampleType::uint8 || type == SampleType::int8) return 1;
  if (type == SampleType::uint16 || type == SampleType::int16 || type == SampleType::half) return 2;
  return type == SampleType::float64 ? 8 : 4;
}

/// Interleaved rows without padding. The channels are the colours, then alpha if there is one, then extras.
struct PixelFormat {
  ImageSize size;
  int channels = 1;
  int colours = 1;
  bool has_alpha = false;
  bool is_premultiplied = false;
  SampleType type = SampleType::uint8;

  [[nodiscard]] std::size_t row_bytes() const {
    return std::size_t{1} * size.width * channels * sample_bytes(type);
  }
  [[nodiscard]] std::size_t bytes() const { return row_bytes() * size.height; }
  bool operator==(const PixelFormat&) const = default;
};

/// Clamps to [0, 1], NaN to 0, then scales to [0, max] and rounds ties to even.
GK_PORTABLE std::uint32_t quantise(float value, float max) {
  const float clamped = smaller(value > 0 ? value : 0.0F, 1.0F);
  return reinterpret_bits<std::uint32_t>(clamped * max + 0x1p23F) & 0x7fffffU;
}

/// A quotient from the divisor's reciprocal, at a fraction of a division's cost. Infinity gives NaN.
GK_PORTABLE float quick_quotient(float value, float divisor, float reciprocal) {
  const float estimate = value * reciprocal;
  return std::fma(std::fma(-divisor, estimate, value), reciprocal, estimate);
}

/// Equal to value / max for every 8- and 16-bit value.
GK_PORTABLE float normalise(std::uint32_t value, float max, float reciprocal) {
  return quick_quotient(static_cast<float>(static_cast<std::int32_t>(value)), max, reciprocal);
}
GK_PORTABLE float normalise(std::uint32_t value, float max) { return normalise(value, max, 1 / max); }

GK_PORTABLE float from_half(std::uint32_t bits) {
  const std::uint32_t size = bits & 0x7fffU;
  const float magnitude = size >= 0x7c00U ? reinterpret_bits<float>(size << 13U | 0x7f800000U)
                                          : reinterpret_bits<float>(size << 13U) * 0x1p112F;
  return reinterpret_bits<float>(reinterpret_bits<std::uint32_t>(magnitude) | (bits & 0x8000U) << 16U);
}

/// Rounds ties to even.
GK_PORTABLE std::uint32_t to_half(float value) {
  if (is_nan(value)) return 0x7e00U;
  const auto bits = reinterpret_bits<std::uint32_t>(value);
  const std::uint32_t sign = bits >> 16U & 0x8000U;
  const std::uint32_t size = bits & 0x7fffffffU;
  const float magnitude = std::fabs(value);
  if (magnitude >= 65520.0F) return sign | 0x7c00U;
  // A float's last place at 0.5 is that of a subnormal half, so the addition does the rounding.
  if (magnitude < 0x1p-14F) return sign | (reinterpret_bits<std::uint32_t>(magnitude + 0.5F) & 0x7ffU);
  return sign | (size - (112U << 23U) + 0xfffU + (size >> 13U & 1U)) >> 13U;
}

GK_PORTABLE float decode_sample(std::uint32_t bits, SampleType type) {
  if (type == SampleType::uint8) return normalise(bits, 255);
  if (type == SampleType::uint16) return normalise(bits, 65535);
  return type == SampleType::half ? from_half(bits) : reinterpret_bits<float>(bits);
}

GK_PORTABLE std::uint32_t encode_sample(float value, SampleType type) {
  if (type == SampleType::uint8) return quantise(value, 255);
  if (type == SampleType::uint16) return quantise(value, 65535);
  return type == SampleType::half ? to_half(value) : reinterpret_bits<std::uint32_t>(canonical(value));
}

}  // namespace gridkiln
