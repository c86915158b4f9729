#include "runner/config/decimal.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace gridkiln::config {
namespace {

constexpr int kKeptDigits = 30;
constexpr int kLargestExponent = 100000;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr Wide power_of_ten(int exponent) { return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1); }

/// Removes a leading sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<int> parse_exponent(std::string_view text) {
  const bool negative = take_sign(text);
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  int value = 0;
  for (const char c : text) value = std::min(kLargestExponent, value * 10 + (c - '0'));
  return negative ? -value : value;
}

Decimal trimmed(Decimal value) {
  if (value.digits == 0) return {};
  for (; value.digits % 10 == 0; value.digits /= 10) ++value.exponent;
  return value;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const bool negative = take_sign(text);
  Decimal value;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const std::optional<int> exponent = parse_exponent(text.substr(mark + 1));
    if (!exponent) return std::nullopt;
    value.exponent = *exponent;
    text = text.substr(0, mark);
  }
  constexpr Wide kFull = power_of_ten(kKeptDigits - 1);
  bool in_fraction = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (is_digit(c)) {
      const bool kept = value.digits < kFull;
      if (kept) value.digits = value.digits * 10 + (c - '0');
      value.exponent += (kept ? 0 : 1) - (in_fraction ? 1 : 0);
    } else if (c == '.' && !in_fraction) {
      in_fraction = true;
    } else if (c != '_' || at == 0 || at + 1 == text.size() || !is_digit(text[at - 1]) ||
               !is_digit(text[at + 1])) {
      return std::nullopt;
    }
  }
  if (std::ranges::none_of(text, is_digit)) return std::nullopt;
  if (negative) value.digits = -value.digits;
  return trimmed(value);
}

Decimal Decimal::of(double value) {
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::scientific).ptr;
  return parse({text.data(), end}).value_or(Decimal{});
}

std::optional<Wide> Decimal::in_units(int unit) const {
  if (digits == 0) return 0;
  if (exponent < unit) return std::nullopt;
  constexpr Wide kFull = power_of_ten(35);
  Wide scaled = digits;
  for (int left = exponent - unit; left > 0; --left) {
    if (scaled >= kFull || scaled <= -kFull) return std::nullopt;
    scaled *= 10;
  }
  return scaled;
}

std::optional<Wide> Decimal::truncated_to(int unit) const {
  Decimal value = *this;
  for (; value.exponent < unit && value.digits != 0; ++value.exponent) value.digits /= 10;
  return value.in_units(unit);
}

int Decimal::magnitude() const {
  int power = exponent;
  for (Wide rest = digits; rest != 0; rest /= 10) ++power;
  return power;
}

double Decimal::to_double() const {
  const std::string text = to_string();
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{}) return value;
  if (exponent < 0) return 0;
  return (digits < 0 ? -1 : 1) * std::numeric_limits<double>::infinity();
}

std::string Decimal::to_string() const {
  const auto [value, scale] = trimmed(*this);
  std::string text;
  for (Wide rest = value < 0 ? -value : value; text.empty() || rest != 0; rest /= 10) {
    text.insert(text.begin(), static_cast<char>('0' + rest % 10));
  }
  const int point = static_cast<int>(text.size()) + scale;
  if (point > 20 || point < -8) {
    if (text.size() > 1) text.insert(1, ".");
    text += "e" + std::to_string(point - 1);
  } else if (scale >= 0) {
    text.append(scale, '0');
  } else if (point > 0) {
    text.insert(point, ".");
  } else {
    text = "0." + std::string(-point, '0') + text;
  }
  return value < 0 ? "-" + text : text;
}

}  // namespace gridkiln::config
