#pragma once

namespace gridkiln {

/// Into the L2 cache, for a later block.
__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace gridkiln
