#include "kernels/filters/colour_scale.hpp"

#include <algorithm>

namespace gridkiln {
namespace {

std::uint32_t packed(Rgb colour) {
  return quantise(colour.red, 255) | quantise(colour.green, 255) << 8U | quantise(colour.blue, 255) << 16U;
}

/// `colour_at` takes a level from 0 to 1.
template <class ColourAt>
GK_VECTORISED void paint(std::span<const double> values, double half_low, double half_span,
                         std::uint32_t empty, ColourAt colour_at, std::uint8_t* __restrict pixels) {
  for (std::size_t at = 0; at < values.size(); ++at) {
    const double share = (values[at] / 2 - half_low) / half_span;
    const std::uint32_t usual = colour_at(static_cast<float>(smaller(share > 0 ? share : 0.0, 1.0)));
    const std::uint32_t colour = std::isnan(values[at]) ? empty : usual;
    for (unsigned part = 0; part < 3; ++part) pixels[3 * at + part] = colour >> 8 * part;
  }
}

}  // namespace

ColourScale::ColourScale(Colormap colormap, double low, double high, Rgb empty)
    : palette_{colormap, colormap_table(colormap).data()},
      half_low_(low / 2),
      half_span_(high / 2 > half_low_ ? high / 2 - half_low_ : HUGE_VAL),
      empty_(packed(empty)) {
  for (int entry = 0; entry < Palette::kEntries; ++entry)
    table_[entry] = packed(palette_(static_cast<float>(entry) / Palette::kEntries));
}

void ColourScale::operator()(std::span<const double> values, std::uint8_t* pixels) const {
  const auto by = [&](auto colour_at) { paint(values, half_low_, half_span_, empty_, colour_at, pixels); };
  if (palette_.colormap == Colormap::gray || palette_.colormap == Colormap::classic)
    return by([palette = palette_](float level) { return packed(palette(level)); });
  by([table = table_.data()](float level) { return table[Palette::entry_at(level)]; });
}

}  // namespace gridkiln
