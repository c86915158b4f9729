#pragma once

#include "kernels/math/bits.hpp"

namespace gridkiln::filters {

/// An image's no-data value, which may be NaN, for the kernels that pass over holes by themselves.
struct Hole {
  bool exists = false;
  float value = 0;

  [[nodiscard]] GK_PORTABLE bool is(float sample) const {
    return exists && (sample == value || (is_nan(sample) && is_nan(value)));
  }
  /// What stands for a result that has no value.
  [[nodiscard]] GK_PORTABLE float or_nan() const {
    return exists ? value : reinterpret_bits<float>(0x7fc00000U);
  }
};

}  // namespace gridkiln::filters
