#pragma once

#include "kernels/filters/map_windows.hpp"

namespace gridkiln::filters {

/// A WindowOp that only compares. Its windows hold the bits of order keys, which `key` reads.
struct KeyedOp : WindowOp {
  GK_PORTABLE static float prepare(float value) { return reinterpret_bits<float>(order_key(value)); }
  GK_PORTABLE static std::int32_t key(float prepared) { return reinterpret_bits<std::int32_t>(prepared); }
};

}  // namespace gridkiln::filters
