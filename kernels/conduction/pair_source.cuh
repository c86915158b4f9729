#pragma once

// How the strip kernels load a field: two cells at a time.
#include "kernels/device/buffer.hpp"

namespace gridkiln::conduction {

/// A choice at run time would make a thread wait for each load where it is issued.
template <bool HasTexture>
struct PairSource {
  const double2* pairs;
  cudaTextureObject_t texture;

  __device__ double2 operator()(int pair) const {
    if constexpr (HasTexture) return reinterpret_bits<double2>(tex1Dfetch<uint4>(texture, pair));
    return __ldg(pairs + pair);
  }
};

/// Calls `use` with the field's PairSource, which is a texture if one can hold it.
template <class Use>
void with_pairs(const Buffer<double>& field, Use use) {
  const auto* pairs = reinterpret_cast<const double2*>(field.data());
  const cudaTextureObject_t texture = field.texture(sizeof(double2));
  texture != 0 ? use(PairSource<true>{pairs, texture}) : use(PairSource<false>{pairs, texture});
}

/// Into the L2 cache, for a later block.
__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace gridkiln::conduction
