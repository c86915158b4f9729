#pragma once

// Whole numbers that the threads of one launch share, on either device. They order no other memory.
#include "kernels/math/portable.hpp"

// NOLINTBEGIN(readability-non-const-parameter): the check does not see the builtins write
namespace gridkiln::atomics {

/// The type of CUDA's 64-bit atomics.
using Word = unsigned long long;

GK_PORTABLE int load(const int* place) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile int*>(place);
#else
  return __atomic_load_n(place, __ATOMIC_RELAXED);
#endif
}

GK_PORTABLE void store(int* place, int value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile int*>(place) = value;
#else
  __atomic_store_n(place, value, __ATOMIC_RELAXED);
#endif
}

GK_PORTABLE void add(int* place, int value) {
#ifdef __CUDA_ARCH__
  atomicAdd(place, value);
#else
  __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
#endif
}

/// False, with nothing changed, if it did not hold `expected`.
GK_PORTABLE bool replace(int* place, int expected, int value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(place, expected, value) == expected;
#else
  return __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
}

GK_PORTABLE void raise_to(Word* place, Word value) {
#ifdef __CUDA_ARCH__
  atomicMax(place, value);
#else
  Word seen = __atomic_load_n(place, __ATOMIC_RELAXED);
  while (seen < value &&
         !__atomic_compare_exchange_n(place, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

}  // namespace gridkiln::atomics
// NOLINTEND(readability-non-const-parameter)
