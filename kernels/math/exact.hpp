#pragma once

// Transcendental functions made of operations that IEEE 754 defines to the bit. The ones in C libraries
// and in CUDA are as accurate, but each rounds its own way.
#include "kernels/math/bits.hpp"

namespace gridkiln::exact {

constexpr double kPi = 0x1.921fb54442d18p1;
constexpr double kLn2 = 0x1.62e42fefa39efp-1;

/// Within a few units in the last place. Arguments count as at most 700 in size.
GK_PORTABLE double exp(double x) {
  constexpr double kRounder = 0x1.8p52;  // adding it leaves a whole number in the low bits
  constexpr double kLn2Rest = 0x1.abc9e3b39803fp-56;
  x = smaller(larger(x, -700.0), 700.0);
  const double shifted = std::fma(x, 1 / kLn2, kRounder);
  const double twos = shifted - kRounder;
  const double rest = std::fma(twos, -kLn2Rest, std::fma(twos, -kLn2, x));
  double series = 1;
  GK_UNROLL
  for (int term = 13; term >= 1; --term) series = std::fma(series, rest * (1.0 / term), 1.0);
  return series * reinterpret_bits<double>((reinterpret_bits<std::uint64_t>(shifted) + 1023) << 52U);
}

/// Within a few units in the last place, for a positive normal `x`.
GK_PORTABLE double log(double x) {
  // Splits x into 2^twos * fraction, with the fraction between the square roots of 1/2 and 2.
  constexpr std::uint64_t kOne = 0x3ff0000000000000U;
  constexpr std::uint64_t kRootOfHalf = 0x3fe6a09e667f3bcdU;
  const auto bits = reinterpret_bits<std::uint64_t>(x);
  const std::uint64_t exponent = (bits + (kOne - kRootOfHalf)) >> 52U;
  const double twos = reinterpret_bits<double>(exponent | 0x4330000000000000U) - (0x1p52 + 1023);
  const auto fraction = reinterpret_bits<double>(bits + kOne - (exponent << 52U));
  const double ratio = (fraction - 1) / (fraction + 1);
  double series = 1.0 / 21;
  GK_UNROLL
  for (int term = 19; term >= 1; term -= 2) series = std::fma(series, ratio * ratio, 1.0 / term);
  return std::fma(twos, kLn2, 2 * ratio * series);
}

/// For a positive normal `base`.
GK_PORTABLE double pow(double base, double power) { return exp(power * log(base)); }

/// 2^x for x <= 0, to three parts in 10^7. It is 0 for NaN, and below -64 so that products stay normal.
GK_PORTABLE float falloff(float x) {
  constexpr float kRounder = 0x1.8p23F;
  const float shifted = x + kRounder;
  const float rest = x - (shifted - kRounder);
  float series = std::fma(0x1.5bba22p-10F, rest, 0x1.3cea92p-7F);
  series = std::fma(series, rest, 0x1.c6b754p-5F);
  series = std::fma(series, rest, 0x1.ebf9bcp-3F);
  series = std::fma(series, rest, 0x1.62e42ap-1F);
  series = std::fma(series, rest, 1.0F);
  const std::uint32_t bits =
      reinterpret_bits<std::uint32_t>(series) + (reinterpret_bits<std::uint32_t>(shifted) << 23U);
  return x >= -64 ? reinterpret_bits<float>(bits) : 0.0F;
}

/// sin(pi * x): exactly 0 at whole numbers, and exactly 1 or -1 halfway between them.
inline double sin_pi(double x) {
  const double whole = std::round(x);
  const double sign = std::fmod(whole, 2) == 0 ? 1 : -1;
  const double rest = x - whole;
  if (std::fabs(rest) == 0.5) return 2 * rest * sign;
  const double angle = kPi * rest;
  double series = 1;
  for (int term = 22; term >= 2; term -= 2) series = 1 - series * angle * angle / (term * (term + 1));
  return sign * angle * series;
}

}  // namespace gridkiln::exact
