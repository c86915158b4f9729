#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/filters/samples.hpp"

namespace gridkiln {

enum class Colormap : std::uint8_t { inferno, viridis, coolwarm, gray, classic };

/// What a Palette needs beside the name.
const std::vector<float>& colormap_table(Colormap colormap);

struct Rgb {
  float red;
  float green;
  float blue;
};

struct Palette {
  Colormap colormap;
  const float* table;

  static constexpr int kEntries = 256;
  GK_PORTABLE static int entry_at(float level) {
    return smaller(static_cast<int>(level * kEntries), kEntries - 1);
  }

  /// `level` must lie in [0, 1].
  GK_PORTABLE Rgb operator()(float level) const {
    if (colormap == Colormap::gray) return {level, level, level};
    if (colormap == Colormap::classic) return {classic(level, 0), classic(level, 8), classic(level, 4)};
    const int first = 3 * entry_at(level);
    return {table[first], table[first + 1], table[first + 2]};
  }

 private:
  /// One primary, in twelfths of a turn, of HSL with lightness `level`, saturation 1, hue 180° + 360° ·
  /// level.
  GK_PORTABLE static float classic(float level, float primary) {
    const float turned = primary + 6 + 12 * level;
    const float hue = turned - 12 * std::floor(turned / 12);
    return level - smaller(level, 1 - level) * larger(-1.0F, smaller(smaller(hue - 3, 9 - hue), 1.0F));
  }
};

}  // namespace gridkiln
