#pragma once

// Batcher's odd-even networks, spelt out at compile time. They have no loops or branches, so the values
// stay in registers, and the compiler drops each comparison that no used result depends on.
#include <utility>

#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {

template <int Count>
using Keys = Several<std::int32_t, Count>;

template <class Make, int... Index>
GK_PORTABLE auto generate_each(Make make, std::integer_sequence<int, Index...> /*indices*/) {
  using Item = decltype(make(std::integral_constant<int, 0>{}));
  return Several<Item, sizeof...(Index)>{{make(std::integral_constant<int, Index>{})...}};
}

/// `make(0)`, `make(1)` and so on, each index as a std::integral_constant.
template <int Count, class Make>
GK_PORTABLE auto generate(Make make) {
  return generate_each(make, std::make_integer_sequence<int, Count>{});
}

template <int First, int Count, int Step = 1, int Size>
GK_PORTABLE Keys<Count> slice(const Keys<Size>& keys) {
  return generate<Count>([&](auto index) { return keys[First + Step * decltype(index)::value]; });
}

/// Item `Index` of a merge, from the merges of its inputs' even and odd places.
template <int Index, int Evens, int Odds>
GK_PORTABLE std::int32_t interleaved(const Keys<Evens>& evens, const Keys<Odds>& odds) {
  constexpr int kPair = (Index - 1) / 2;
  if constexpr (Index == 0) {
    return evens[0];
  } else if constexpr (kPair >= Odds) {
    return evens[kPair + 1];
  } else if constexpr (kPair + 1 >= Evens) {
    return odds[kPair];
  } else {
    return Index % 2 == 1 ? smaller(odds[kPair], evens[kPair + 1]) : larger(odds[kPair], evens[kPair + 1]);
  }
}

/// Both must be sorted.
template <int Left, int Right>
GK_PORTABLE Keys<Left + Right> merged(const Keys<Left>& left, const Keys<Right>& right) {
  if constexpr (Left < Right) {
    return merged(right, left);
  } else if constexpr (Left == 1) {
    return {{smaller(left[0], right[0]), larger(left[0], right[0])}};
  } else {
    const auto evens = merged(slice<0, (Left + 1) / 2, 2>(left), slice<0, (Right + 1) / 2, 2>(right));
    Keys<Left / 2 + Right / 2> odds;
    if constexpr (Right == 1) {
      odds = slice<1, Left / 2, 2>(left);
    } else {
      odds = merged(slice<1, Left / 2, 2>(left), slice<1, Right / 2, 2>(right));
    }
    return generate<Left + Right>(
        [&](auto index) { return interleaved<decltype(index)::value>(evens, odds); });
  }
}

template <int Count>
GK_PORTABLE Keys<Count> sorted(const Keys<Count>& keys) {
  if constexpr (Count == 1) {
    return keys;
  } else {
    return merged(sorted(slice<0, Count / 2>(keys)), sorted(slice<Count / 2, Count - Count / 2>(keys)));
  }
}

}  // namespace gridkiln::filters
