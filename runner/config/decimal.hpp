#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gridkiln::config {

using Wide = __int128;

/// A number as it was typed: digits · 10^exponent, without trailing zeros.
struct Decimal {
  Wide digits = 0;
  int exponent = 0;

  /// Takes a sign, a fraction, an exponent and `_` between digits. Digits beyond the 30th are dropped.
  static std::optional<Decimal> parse(std::string_view text);

  /// The shortest decimal that reads back as `value`: what was typed, if that had up to 15 digits.
  static Decimal of(double value);

  /// The value in units of 10^unit, if that is a whole number of at most 36 digits.
  [[nodiscard]] std::optional<Wide> in_units(int unit) const;

  /// The same, without the digits below the unit.
  [[nodiscard]] std::optional<Wide> truncated_to(int unit) const;

  /// The least power of ten that is above the value's size.
  [[nodiscard]] int magnitude() const;

  /// The nearest double; infinite when too large.
  [[nodiscard]] double to_double() const;

  /// The one spelling of this value, valid as JSON: 1000, 0.25, 1e-30.
  [[nodiscard]] std::string to_string() const;
};

}  // namespace gridkiln::config
