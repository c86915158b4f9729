#pragma once

#include "kernels/heat/field_texture.cuh"
#include "kernels/heat/update.hpp"

namespace gridkiln::heat {

/// Steps the cells that this lane holds of a row that the warp holds. Bit `i` of `held` keeps cell `i`.
/// The row's two outermost cells get wrong neighbours, so the valid part narrows by a cell a step.
template <class Real, int Count>
__device__ __forceinline__ void update_lane(Real (&out)[Count], const Real (&north)[Count],
                                            const Real (&centre)[Count], const Real (&south)[Count], Real k,
                                            unsigned held) {
  const Real west = __shfl_up_sync(kWholeWarp, centre[Count - 1], 1);
  const Real east = __shfl_down_sync(kWholeWarp, centre[0], 1);
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    const Real stepped = update(centre[i], north[i], south[i], i > 0 ? centre[i - 1] : west,
                                i < Count - 1 ? centre[i + 1] : east, k);
    out[i] = (held >> i & 1U) != 0 ? centre[i] : stepped;
  }
}

template <class Real, int Count>
__device__ __forceinline__ void copy_lane(Real (&to)[Count], const Real (&from)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) to[i] = from[i];
}

}  // namespace gridkiln::heat
