#pragma once

// Numbers along an axis, for any finite range.
#include <string>
#include <vector>

namespace gridkiln::report {

/// To `digits` significant digits, without trailing zeros.
std::string rounded(long double value, int digits);

struct Tick {
  double place;  // as Scale::place gives it
  std::string label;
};

/// It computes in long double, where the span of two doubles neither overflows nor vanishes.
struct Scale {
  long double low = 0;
  long double high = 1;
  bool is_whole = false;  // cells and steps have no ticks between them

  /// 0 at `low` and 1 at `high`; the middle if they are equal.
  [[nodiscard]] double place(long double value) const;

  /// How many leading digits tell nothing of where a value lies on it.
  [[nodiscard]] int shared_digits() const;

  /// With enough digits to tell it from its surroundings.
  [[nodiscard]] std::string label(long double value) const;

  /// At least one and at most `most`, at round values, or at the ends if two of those do not fit.
  [[nodiscard]] std::vector<Tick> ticks(int most) const;
};

}  // namespace gridkiln::report
