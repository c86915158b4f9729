#pragma once

#include <array>
#include <span>

#include "kernels/filters/colormap.hpp"

namespace gridkiln {

/// Turns numbers into 8-bit RGB, on the host.
class ColourScale {
 public:
  /// `low` and `high` take the colour map's ends, and NaN takes `empty`.
  ColourScale(Colormap colormap, double low, double high, Rgb empty);

  void operator()(std::span<const double> values, std::uint8_t* pixels) const;

 private:
  Palette palette_;
  // Halves, because the span of two finite numbers need not be finite.
  double half_low_;
  double half_span_;
  std::array<std::uint32_t, Palette::kEntries> table_{};  // packed, if the palette is a table
  std::uint32_t empty_;
};

}  // namespace gridkiln
