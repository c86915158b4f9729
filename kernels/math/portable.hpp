#pragma once

// Marks arithmetic that is written once and compiled for both the host and the GPU.
#ifdef __CUDACC__
#define GK_PORTABLE __host__ __device__ __forceinline__
#else
#define GK_PORTABLE inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define GK_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define GK_UNROLL
#else
#define GK_UNROLL _Pragma("GCC unroll 128")
#endif

#ifdef __CUDA_ARCH__
#define GK_KEEP_LOOP _Pragma("unroll 1")
#else
#define GK_KEEP_LOOP
#endif

// Promises that no iteration of a CPU loop reads what another writes.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define GK_INDEPENDENT_ITERATIONS
#else
#define GK_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

// Compiles a CPU loop once for each vector width and picks one at start-up. The versions agree bit for
// bit, because the build never contracts or reorders arithmetic.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GK_VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define GK_VECTORISED __attribute__((flatten))
#endif

namespace gridkiln {

template <class T>
GK_PORTABLE constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
GK_PORTABLE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The remainder in [0, period), for negative values too.
template <class T>
GK_PORTABLE constexpr T wrap_around(T value, T period) {
  const T remainder = value % period;
  return remainder < 0 ? remainder + period : remainder;
}

/// Belongs in the loop around one over lanes, or GCC swaps or jams the two and cannot vectorise.
GK_PORTABLE void keep_loop_order() {
#ifndef __CUDA_ARCH__
  asm volatile("");
#endif
}

// std::min and std::max are host functions.
template <class T>
GK_PORTABLE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
GK_PORTABLE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

}  // namespace gridkiln
