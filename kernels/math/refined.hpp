#pragma once

// IEEE's square root and quotient in straight code. A GPU's own have branches for rare operands, so that no
// two overlap. These clear `is_sure` instead, and the caller must then take the ordinary way.
//
// Each refines an estimate that has at least 12 good bits. Its last correction is made once too large and
// once too small, and if both round alike, so does the true value between them. Hence the result does not
// depend on the estimate, in which GPUs may differ.
#include "kernels/math/bits.hpp"

namespace gridkiln::refined {

/// Below this the residuals may underflow.
constexpr double kLeast = 0x1p-900;

/// `guess + residual * slope`, where the slope is known to 30 bits.
GK_PORTABLE double corrected(double guess, double residual, double slope, bool& is_sure) {
  constexpr std::int64_t kMargin = std::int64_t{1} << 32;  // about a millionth, and one instruction
  const auto bits = reinterpret_bits<std::uint64_t>(slope);
  const double result = std::fma(residual, reinterpret_bits<double>(bits + kMargin), guess);
  is_sure &= result == std::fma(residual, reinterpret_bits<double>(bits - kMargin), guess);
  return result;
}

/// `estimate` is of the root's inverse.
GK_PORTABLE double root(double square, double estimate, bool& is_sure) {
  constexpr std::uint64_t kHalving = std::uint64_t{1} << 52;
  const double error = std::fma(-square, estimate * estimate, 1.0);
  const double inverse = std::fma(std::fma(error, 0.375, 0.5), estimate * error, estimate);
  const double guess = square * inverse;
  is_sure &= square > kLeast;
  return corrected(guess, std::fma(-guess, guess, square),
                   reinterpret_bits<double>(reinterpret_bits<std::uint64_t>(inverse) - kHalving), is_sure);
}

/// `estimate` is of the divisor's inverse, which must be positive. A dividend of either zero gives +0.
GK_PORTABLE double quotient(double dividend, double divisor, double estimate, bool& is_sure) {
  const double error = std::fma(-divisor, estimate, 1.0);
  const double inverse = std::fma(std::fma(error, error, error), estimate, estimate);
  const double guess = dividend * inverse;
  // NOLINTNEXTLINE(readability-implicit-bool-conversion)
  is_sure &= ((std::fabs(dividend) > kLeast) & (std::fabs(guess) > kLeast)) | (dividend == 0);
  return corrected(guess, std::fma(-divisor, guess, dividend), inverse, is_sure);
}

#ifdef __CUDACC__
__device__ __forceinline__ double root(double square, bool& is_sure) {
  double estimate;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(square));
  return root(square, estimate, is_sure);
}

__device__ __forceinline__ double quotient(double dividend, double divisor, bool& is_sure) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(divisor));
  return quotient(dividend, divisor, estimate, is_sure);
}
#endif

}  // namespace gridkiln::refined
