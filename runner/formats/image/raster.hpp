#pragma once

// Pixels on the host, in the type that a file stores.
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/filters/samples.hpp"
#include "kernels/filters/size.hpp"

namespace gridkiln {

struct Raster {
  /// The pixels start as `used` leaves them, and beyond that as zeros.
  explicit Raster(const PixelFormat& pixel_format, std::vector<std::uint8_t> used = {})
      : format(pixel_format), bytes(std::move(used)) {
    bytes.resize(format.bytes());
  }
  PixelFormat format;
  std::vector<std::uint8_t> bytes;
  int bits = 0;  // as in Page
  /// As a sample is stored here, so a hole's `sample_value` is exactly this over `full_scale`. May be NaN.
  std::optional<double> no_data;
};

inline ImageSize size_of(Rect box) { return {box.width, box.height}; }

inline PixelFormat with_size(PixelFormat format, ImageSize size) {
  format.size = size;
  return format;
}

inline std::size_t pixel_bytes(const PixelFormat& format) { return with_size(format, {1, 1}).bytes(); }

/// Gives `count` whole rows from `top` on, which last until the next call. Each call starts where the last
/// one ended, or a row before.
using RowSource = std::function<const std::uint8_t*(int top, int count)>;

inline RowSource rows_of(const PixelFormat& format, const void* pixels) {
  return [pitch = format.row_bytes(), pixels](int top, int /*count*/) {
    return static_cast<const std::uint8_t*>(pixels) + top * pitch;
  };
}

/// How many rows an encoder asks for at a time: enough to keep the threads busy.
int rows_at_a_time(const PixelFormat& format);

constexpr bool is_whole(SampleType type) {
  return type != SampleType::half && type != SampleType::float32 && type != SampleType::float64;
}

constexpr bool is_signed_whole(SampleType type) {
  return type == SampleType::int8 || type == SampleType::int16 || type == SampleType::int32;
}

/// Sample `index` as a number: a whole one is divided by its type's greatest.
double sample_value(const void* samples, SampleType type, std::size_t index);

/// The reverse, for a run of samples. Rounds, and clamps to the range of a whole type.
void store_samples(std::span<const double> values, SampleType type, void* samples);
/// What `value` comes back as once it is stored.
double as_stored(double value, SampleType type);
/// What 1 is stored as.
double full_scale(SampleType type);

/// For the types that kernels do not convert. Unless `bits` is 0, the samples were stretched from that many.
void convert_to_float(const void* samples, SampleType type, std::size_t count, int bits, float* values);
void convert_from_float(const float* values, std::size_t count, SampleType type, void* samples);

/// `format` describes `stored`.
void turn_upright(const void* stored, const PixelFormat& format, int orientation, void* upright);

}  // namespace gridkiln
