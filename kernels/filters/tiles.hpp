#pragma once

// Copies a part of a plane, border and all, to where a filter reads it without checks.
#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {

template <int Count>
struct Neighbourhood {
  Several<PlaneView, Count> planes;
  int reach_x = 0;
  int reach_y = 0;
  Border border = Border::clamp;
};

struct AsStored {
  /// Applied once to each value, before windows read it.
  GK_PORTABLE static float prepare(float value) { return value; }
};

/// Copies row `y` from column `left` on, where both may lie outside.
inline void copy_row_with_border(float* out, const PlaneView& plane, int left, int y, int count,
                                 Border border) {
  const int begin = smaller(larger(-left, 0), count);
  const int end = larger(smaller(plane.size.width - left, count), begin);
  const int row = border_position(y, plane.size.height, border);
  if (row == kOutside) {
    memset(out, 0, count * sizeof(float));
    return;
  }
  for (int x = 0; x < begin; ++x) out[x] = plane(left + x, row, border);
  memcpy(out + begin, plane.cells + row * plane.pitch + left + begin, (end - begin) * sizeof(float));
  for (int x = end; x < count; ++x) out[x] = plane(left + x, row, border);
}

#ifdef __CUDACC__

/// What every card since Turing gives a block.
constexpr std::size_t kMostSharedBytes = 64 << 10;

template <class Kernel>
void allow_large_tiles(Kernel kernel, std::size_t bytes) {
  if (bytes <= (48 << 10)) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostSharedBytes),
        "sizing a filter");
}

/// The whole block copies `box` of `plane` into shared memory, through `Op::prepare`. Synchronise after it.
template <class Op = AsStored>
__device__ __forceinline__ void load_tile(float* tile, int pitch, const PlaneView& plane, Rect box,
                                          Border border) {
  constexpr int kInFlight = 10;  // an item is this many rows of a column
  static_assert(kInFlight <= kTileHeight);
  const int items = divide_up(box.height, kInFlight) * box.width;
  // A float product is exact enough here, and much shorter than an integer division.
  const float bands_per_item = __fdividef(1, static_cast<float>(box.width));
  for (int item = threadIdx.y * kTileWidth + threadIdx.x; item < items; item += kTileThreadCount) {
    const int band = static_cast<int>((static_cast<float>(item) + 0.5F) * bands_per_item);
    const int column = item - band * box.width;
    const int top = smaller(band * kInFlight, box.height - kInFlight);
    // The last band is moved up to fit, and leaves the rows that it shares to the one before.
    const int first = band * kInFlight - top;
    float* const out = tile + top * pitch + column;
    const int x = border_position(box.x + column, plane.size.width, border);
    const int y = box.y + top;
    if (x == kOutside || (border != Border::clamp && (y < 0 || y + kInFlight > plane.size.height))) {
#pragma unroll 1
      for (int row = first; row < kInFlight; ++row) out[row * pitch] = Op::prepare(plane(x, y + row, border));
      continue;
    }
    std::uint32_t bits[kInFlight];
#pragma unroll
    for (int row = 0; row < kInFlight; ++row)
      bits[row] = plane.fetch(plane.texel_of(x), static_cast<float>(y) + row);
    const auto store_as = [&](SampleType type) {
#pragma unroll
      for (int row = 0; row < kInFlight; ++row) {
        const float value = Op::prepare(decode_sample(bits[row], type));
        if (row >= first) out[row * pitch] = value;
      }
    };
    if (plane.type == SampleType::float32) {
      store_as(SampleType::float32);
    } else if (plane.type == SampleType::uint8) {
      store_as(SampleType::uint8);
    } else if (plane.type == SampleType::uint16) {
      store_as(SampleType::uint16);
    } else {
      store_as(SampleType::half);
    }
  }
}

#endif

}  // namespace gridkiln::filters
