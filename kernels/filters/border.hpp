#pragma once

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace gridkiln {

/// `shrink` reads as `zero`; blurs then divide by the weight that fell inside.
enum class Border : std::uint8_t { clamp, mirror, mirror101, wrap, zero, shrink };

constexpr int kOutside = -1;

/// The position in [0, size) that `position` reads, however far out it is; or kOutside for a zero.
GK_PORTABLE int border_position(int position, int size, Border border) {
  if (static_cast<unsigned>(position) < static_cast<unsigned>(size)) return position;
  if (border == Border::clamp) return position < 0 ? 0 : size - 1;
  if (border == Border::wrap) return wrap_around(position, size);
  if (border != Border::mirror && border != Border::mirror101) return kOutside;
  const int repeats_edge = border == Border::mirror ? 1 : 0;
  const int period = larger(2 * (size - 1 + repeats_edge), 1);
  const int phase = wrap_around(position, period);
  return phase < size ? phase : period - phase - repeats_edge;
}

}  // namespace gridkiln
