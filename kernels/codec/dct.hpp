#pragma once

// The transforms of Loeffler, Ligtenberg and Moschytz along one axis, with factors in 13 bits. Nothing is
// rounded here, so any arrangement of the sums gives libjpeg's "slow" integers.
#include "kernels/math/portable.hpp"

namespace gridkiln::jpeg {

constexpr int kFactorBits = 13;
constexpr int kSpareBits = 2;  // kept between the two passes

GK_PORTABLE int descale(int value, int bits) { return (value + (1 << (bits - 1))) >> bits; }

/// Is its own transpose, and so serves both directions.
GK_PORTABLE void turn_even(int first, int second, int& high, int& low) {
  const int both = 4433 * (first + second);
  high = both + 6270 * first;
  low = both - 15137 * second;
}

/// The same for the odd frequencies and the differences of mirrored samples, from the outermost.
GK_PORTABLE void turn_odd(const int (&in)[4], int (&out)[4]) {
  const int all = 9633 * (in[0] + in[1] + in[2] + in[3]);
  const int ends = -7373 * (in[0] + in[3]);
  const int middle = -20995 * (in[1] + in[2]);
  const int evens = all - 3196 * (in[0] + in[2]);
  const int odds = all - 16069 * (in[1] + in[3]);
  out[0] = 12299 * in[0] + ends + evens;
  out[1] = 25172 * in[1] + middle + odds;
  out[2] = 16819 * in[2] + middle + evens;
  out[3] = 2446 * in[3] + ends + odds;
}

GK_PORTABLE void forward_dct(const int (&in)[8], int (&out)[8]) {
  const int sums[]{in[0] + in[7], in[1] + in[6], in[2] + in[5], in[3] + in[4]};
  const int differences[]{in[0] - in[7], in[1] - in[6], in[2] - in[5], in[3] - in[4]};
  out[0] = ((sums[0] + sums[3]) + (sums[1] + sums[2])) * (1 << kFactorBits);
  out[4] = ((sums[0] + sums[3]) - (sums[1] + sums[2])) * (1 << kFactorBits);
  turn_even(sums[0] - sums[3], sums[1] - sums[2], out[2], out[6]);
  int odd[4];
  turn_odd(differences, odd);
  GK_UNROLL
  for (int at = 0; at < 4; ++at) out[2 * at + 1] = odd[at];
}

/// With fewer than eight samples, each is the sum of those that it stands for.
template <int Count>
GK_PORTABLE void inverse_dct(const int (&in)[8], int (&out)[Count]) {
  const int level = in[0] * (8 / Count << kFactorBits);
  int even[4]{level};
  int odd[4]{};
  if constexpr (Count == 8) {
    int high = 0;
    int low = 0;
    turn_even(in[2], in[6], high, low);
    const int wave = in[4] * (1 << kFactorBits);
    even[0] = level + wave + high;
    even[1] = level - wave + low;
    even[2] = level - wave - low;
    even[3] = level + wave - high;
    turn_odd({in[1], in[3], in[5], in[7]}, odd);
  } else if constexpr (Count == 4) {
    even[0] = level + (15137 * in[2] - 6270 * in[6]);
    even[1] = level - (15137 * in[2] - 6270 * in[6]);
    odd[0] = 20995 * in[1] + 7373 * in[3] - 4926 * in[5] - 4176 * in[7];
    odd[1] = 8697 * in[1] - 17799 * in[3] + 11893 * in[5] - 1730 * in[7];
  } else if constexpr (Count == 2) {
    odd[0] = 29692 * in[1] - 10426 * in[3] + 6967 * in[5] - 5906 * in[7];
  }
  GK_UNROLL
  for (int at = 0; at < (Count + 1) / 2; ++at) {
    out[at] = even[at] + odd[at];
    out[Count - 1 - at] = even[at] - odd[at];
  }
}

}  // namespace gridkiln::jpeg
