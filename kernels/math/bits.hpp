#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/math/portable.hpp"

namespace gridkiln {

/// std::bit_cast is a host function.
template <class To, class From>
GK_PORTABLE To reinterpret_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

GK_PORTABLE bool is_nan(float value) { return value != value; }
GK_PORTABLE bool is_finite(float value) { return std::fabs(value) <= 0x1.fffffep127F; }

/// Devices make NaNs with different signs and payloads; only this one is ever written.
GK_PORTABLE float canonical(float value) {
  return is_nan(value) ? reinterpret_bits<float>(0x7fc00000U) : value;
}

/// Integers in the order that minima, maxima and medians use: -0 is below +0, and NaN above infinity.
GK_PORTABLE std::int32_t order_key(float value) {
  const auto bits = reinterpret_bits<std::int32_t>(canonical(value));
  return bits ^ (bits >> 31 & 0x7fffffff);
}

GK_PORTABLE float from_order_key(std::int32_t key) {
  return reinterpret_bits<float>(key ^ (key >> 31 & 0x7fffffff));
}

}  // namespace gridkiln
