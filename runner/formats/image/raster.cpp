#include "runner/formats/image/raster.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/device/parallel.hpp"

namespace gridkiln {
namespace {

/// Calls `use` with a value of the C++ type; half has none and comes as its bits.
template <class Use>
auto with_stored_type(SampleType type, Use use) {
  switch (type) {
    case SampleType::uint8:
      return use(std::uint8_t{});
    case SampleType::int8:
      return use(std::int8_t{});
    case SampleType::int16:
      return use(std::int16_t{});
    case SampleType::int32:
      return use(std::int32_t{});
    case SampleType::uint32:
      return use(std::uint32_t{});
    case SampleType::float32:
      return use(float{});
    case SampleType::float64:
      return use(double{});
    default:
      return use(std::uint16_t{});
  }
}

template <class Stored>
constexpr double kFullScale = std::is_integral_v<Stored> ? std::numeric_limits<Stored>::max() : 1;

}  // namespace

double sample_value(const void* samples, SampleType type, std::size_t index) {
  if (type == SampleType::half) return from_half(static_cast<const std::uint16_t*>(samples)[index]);
  return with_stored_type(type, [&]<class Stored>(Stored) {
    return static_cast<const Stored*>(samples)[index] / kFullScale<Stored>;
  });
}

void store_samples(std::span<const double> values, SampleType type, void* samples) {
  with_stored_type(type, [&]<class Stored>(Stored) {
    std::ranges::transform(values, static_cast<Stored*>(samples), [&](double value) {
      if (type == SampleType::half) return static_cast<Stored>(to_half(static_cast<float>(value)));
      if (!std::is_integral_v<Stored>) return static_cast<Stored>(value);
      const double scaled = std::isnan(value) ? 0 : std::nearbyint(value * kFullScale<Stored>);
      return static_cast<Stored>(
          std::clamp<double>(scaled, std::numeric_limits<Stored>::lowest(), kFullScale<Stored>));
    });
  });
}

double as_stored(double value, SampleType type) {
  Raster sample(PixelFormat{.size = {1, 1}, .type = type});
  store_samples(std::array{value}, type, sample.bytes.data());
  return sample_value(sample.bytes.data(), type, 0);
}

int rows_at_a_time(const PixelFormat& format) {
  constexpr std::size_t kBytesForAThread = 1 << 19;
  return static_cast<int>(std::min<std::size_t>(
      divide_up(thread_count() * kBytesForAThread, format.row_bytes()), format.size.height));
}

double full_scale(SampleType type) {
  return type == SampleType::half
             ? 1
             : with_stored_type(type, []<class Stored>(Stored) { return kFullScale<Stored>; });
}

void convert_to_float(const void* samples, SampleType type, std::size_t count, int bits, float* values) {
  const double levels = std::ldexp(1.0, bits) - 1;
  for (std::size_t index = 0; index < count; ++index) {
    const double value = sample_value(samples, type, index);
    values[index] = static_cast<float>(bits == 0 ? value : std::nearbyint(value * levels) / levels);
  }
}

void convert_from_float(const float* values, std::size_t count, SampleType type, void* samples) {
  constexpr std::size_t kRun = 4096;
  for (std::size_t at = 0; at < count; at += kRun)
    store_samples(std::vector<double>(values + at, values + std::min(count, at + kRun)), type,
                  static_cast<char*>(samples) + at * sample_bytes(type));
}

void turn_upright(const void* stored, const PixelFormat& format, int orientation, void* upright) {
  const ImageSize size = upright_size(format.size, orientation);
  const std::size_t pixel = std::size_t{1} * format.channels * sample_bytes(format.type);
  auto* out = static_cast<char*>(upright);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x, out += pixel) {
      const Pixel from = stored_position({x, y}, format.size, orientation);
      std::copy_n(static_cast<const char*>(stored) + from.y * format.row_bytes() + from.x * pixel, pixel,
                  out);
    }
  }
}

}  // namespace gridkiln
