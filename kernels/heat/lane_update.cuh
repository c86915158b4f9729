#pragma once

#include "kernels/heat/field_texture.cuh"
#include "kernels/heat/update.hpp"

namespace gridkiln::heat {

/// Which cells of several rows a lane holds. A row has a byte and uses it from bit 1 up, from where one
/// instruction turns its bits into predicates.
template <int Rows>
struct HeldBits {
  static_assert(Rows % 4 == 0);
  unsigned words[Rows / 4] = {};

  __device__ __forceinline__ void add(int row, unsigned cells) {
    words[row / 4] |= cells << (row % 4 * 8 + 1);
  }

  __device__ __forceinline__ bool keeps(int row, int cell) const {
    return (words[row / 4] & 2U << (row % 4 * 8 + cell)) != 0;
  }

  /// Moves the rows on by `bits / 8` and fills up from the top of `incoming`. If the compiler knows `bits`,
  /// it keeps each bit's test alive from step to step and runs out of predicates.
  __device__ __forceinline__ void shift(unsigned incoming, unsigned bits) {
#pragma unroll
    for (int word = Rows / 4 - 1; word > 0; --word) {
      words[word] = __funnelshift_l(words[word - 1], words[word], bits);
    }
    words[0] = __funnelshift_l(incoming, words[0], bits);
  }
};

/// Steps the consecutive cells that this lane has of a row. `west` and `east` lie beside them.
template <bool Holding, class Real, int Count, int Rows>
__device__ __forceinline__ void update_lane(Real (&out)[Count], const Real (&north)[Count],
                                            const Real (&centre)[Count], const Real (&south)[Count],
                                            Real west, Real east, Real k, const HeldBits<Rows>& held,
                                            int row) {
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    const Real stepped = update(centre[i], north[i], south[i], i > 0 ? centre[i - 1] : west,
                                i < Count - 1 ? centre[i + 1] : east, k);
    out[i] = Holding && held.keeps(row, i) ? centre[i] : stepped;
  }
}

template <class Real, int Count>
__device__ __forceinline__ void copy_lane(Real (&to)[Count], const Real (&from)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) to[i] = from[i];
}

}  // namespace gridkiln::heat
