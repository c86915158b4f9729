#include "runner/base/text/units.hpp"

#include <fmt/format.h>
#include <array>
#include <charconv>
#include <cmath>

#include "runner/base/text/strings.hpp"

namespace gridkiln {

std::string with_prefix(double value, const std::string& unit) {
  constexpr std::array kPrefixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, kPrefixes[prefix], unit);
}

std::string duration_text(double seconds) {
  if (seconds < 60)
    return fmt::format("{:.3g}s", seconds < 10 ? std::round(seconds * 100) / 100 : std::floor(seconds));
  const bool in_hours = seconds >= 3600;
  const auto minor = static_cast<long long>(std::min(in_hours ? seconds / 60 : seconds, 1e15));
  return fmt::format("{}{}{:02}{}", minor / 60, in_hours ? 'h' : 'm', minor % 60, in_hours ? 'm' : 's');
}

std::optional<int> parse_count(std::string_view text) {
  const std::optional<int> value = parse_number<int>(text);
  return value >= 0 ? value : std::nullopt;
}

std::optional<double> parse_duration(std::string_view text) {
  constexpr std::string_view kUnits = "smhd";
  constexpr std::array kSeconds{1.0, 60.0, 3600.0, 86400.0};
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    text.remove_prefix(end - text.data());
    const std::size_t unit = text.empty() ? std::string_view::npos : kUnits.find(text[0]);
    if (error != std::errc{} || unit == std::string_view::npos || !std::isfinite(value) || value < 0)
      return std::nullopt;
    const bool is_milliseconds = text.starts_with("ms");
    total += value * (is_milliseconds ? 1e-3 : kSeconds[unit]);
    text.remove_prefix(is_milliseconds ? 2 : 1);
  }
  return total;
}

std::optional<double> parse_size(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string unit = lower_case(std::string(text.substr(end - text.data())));
  if (error != std::errc{} || !std::isfinite(value) || value <= 0) return std::nullopt;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    value *= 1024;
    if (unit == prefix || unit == prefix + "b" || unit == prefix + "ib") return value;
  }
  return std::nullopt;
}

std::string counted(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

}  // namespace gridkiln
