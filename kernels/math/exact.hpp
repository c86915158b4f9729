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

}  // namespace gridkiln::exact
