#include "runner/report/scale.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

namespace gridkiln::report {
namespace {

/// The least of 1, 2, 5, 10, 20 and so on, in any decade, that is at least `least`.
long double round_step(long double least) {
  const long double decade = std::pow(10.0L, std::floor(std::log10(least)));
  for (const int multiple : {1, 2, 5}) {
    if (multiple * decade >= least * 0.999L) return multiple * decade;
  }
  return 10 * decade;
}

}  // namespace

std::string rounded(long double value, int digits) {
  return fmt::format("{:.{}g}", value == 0 ? 0 : value, digits);
}

double Scale::place(long double value) const {
  return high > low ? static_cast<double>((value - low) / (high - low)) : 0.5;
}

int Scale::shared_digits() const {
  return high > low ? std::max(0, static_cast<int>(std::log10(std::max(-low, high) / (high - low)))) : 0;
}

std::string Scale::label(long double value) const {
  if (!(high > low)) return rounded(value, 6);
  const long double size = std::max(-low, high);
  // Up to here, the whole part reads better than an exponent.
  const int whole = size >= 1 && size < 1e7L ? static_cast<int>(std::log10(size)) + 1 : 0;
  return rounded(value, std::min(std::max(shared_digits() + 4, whole), 17));
}

std::vector<Tick> Scale::ticks(int most) const {
  std::vector<Tick> ticks;
  if (high > low && most > 1) {
    const long double finest = is_whole ? 1 : std::max(-low, high) * 1e-15L;  // that labels can tell apart
    const long double step = round_step(std::max((high - low) / (most - 1), finest));
    const long double slack =
        (high - low) * 1e-6L;  // an end that is round as a decimal need not be as a double
    const long double first = std::ceil((low - slack) / step);
    for (int index = 0; index < most && (first + index) * step <= high + slack; ++index)
      ticks.push_back({place((first + index) * step), label((first + index) * step)});
  }
  if (ticks.size() > 1) return ticks;
  const long double first = is_whole ? std::ceil(low) : low;
  const long double last = is_whole ? std::floor(high) : high;
  ticks = {{place(first), label(first)}};
  if (most > 1 && last > first) ticks.push_back({place(last), label(last)});
  return ticks;
}

}  // namespace gridkiln::report
