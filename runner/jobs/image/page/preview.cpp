#include "runner/jobs/image/page/preview.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>

#include "runner/base/text/units.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/report/scale.hpp"

namespace gridkiln::report {
namespace {

/// The pixels of `reduced`.
class Means {
 public:
  explicit Means(const Raster& raster)
      : format_(raster.format), values_(reinterpret_cast<const double*>(raster.bytes.data())) {}

  [[nodiscard]] const PixelFormat& format() const { return format_; }

  [[nodiscard]] double alpha(std::int64_t pixel) const {
    return format_.has_alpha ? values_[pixel * format_.channels + format_.colours] : 1;
  }

  /// Straight; gray stands for all three.
  [[nodiscard]] double colour(std::int64_t pixel, int channel) const {
    const double value = values_[pixel * format_.channels + std::min(channel, format_.colours - 1)];
    return format_.has_alpha && alpha(pixel) > 0 ? value / alpha(pixel) : value;
  }

 private:
  PixelFormat format_;
  const double* values_;
};

/// The values that black and white stand for.
struct Levels {
  double black = 0;
  double white = 1;
  bool operator==(const Levels&) const = default;
};

Levels choose_levels(const Means& means) {
  constexpr double kTooDark = 0.25;
  constexpr double kTooFlat = 0.1;
  constexpr double kOvershoot = 0.05;         // as sharpening and resampling leave
  constexpr std::size_t kOneOutlierIn = 500;  // at each end: hot pixels and highlights
  std::vector<double> values;
  for (std::int64_t pixel = 0; pixel < means.format().size.pixels(); ++pixel) {
    const double value = means.colour(pixel, static_cast<int>(pixel % means.format().colours));
    if (means.alpha(pixel) > 0 && std::isfinite(value)) values.push_back(value);
  }
  if (values.empty()) return {};
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
    return values[rank];
  };
  const std::size_t outliers = values.size() / kOneOutlierIn;
  Levels own{ranked(outliers), ranked(values.size() - 1 - outliers)};
  if (own.black == own.white) own = {std::ranges::min(values), std::ranges::max(values)};
  const bool fits = own.black >= -kOvershoot && own.white <= 1 + kOvershoot && own.white >= kTooDark &&
                    own.white - own.black >= kTooFlat;
  return fits || own.black == own.white ? Levels{} : own;
}

Raster on_screen(const Means& means, Levels levels, int square_side, bool& has_nonfinite) {
  const ImageSize size = means.format().size;
  Raster rgb({.size = size, .channels = 3, .colours = 3});
  const double gain = 1 / (levels.white - levels.black);
  for (std::int64_t y = 0, pixel = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x, ++pixel) {
      const double alpha = std::clamp(means.alpha(pixel), 0.0, 1.0);
      const double behind = alpha == 1 || (x / square_side + y / square_side) % 2 == 0 ? 1 : 0.8;
      std::uint8_t* out = &rgb.bytes[3 * pixel];
      bool is_finite = std::isfinite(alpha);
      for (int channel = 0; channel < 3; ++channel) {
        const double value = means.colour(pixel, channel);
        is_finite = is_finite && std::isfinite(value);
        const double level = std::clamp((value - levels.black) * gain, 0.0, 1.0);
        out[channel] = quantise(static_cast<float>(level * alpha + behind * (1 - alpha)), 255);
      }
      if (is_finite) continue;
      has_nonfinite = true;
      std::ranges::copy(std::array<std::uint8_t, 3>{255, 0, 255}, out);
    }
  }
  return rgb;
}

std::string describe_channels(const PixelFormat& format) {
  if (format.colours != 1 && format.colours != 3) return counted(format.channels, "channel");
  const int extras = format.channels - format.colours - (format.has_alpha ? 1 : 0);
  return std::string(format.colours == 1 ? "gray" : "RGB") + (format.has_alpha ? " with alpha" : "") +
         (extras > 0 ? " and " + counted(extras, "more channel") : "");
}

}  // namespace

Raster displayable(const PixelView& page, ImageSize shown, std::string& caption) {
  constexpr int kSquareSide = 8;  // on the screen
  const bool has_bytes = page.format.type == SampleType::uint8;
  if (has_bytes && !page.format.has_alpha) return reduced_bytes(page, kPreviewBox);
  const Raster small = reduced(page, kPreviewBox);
  const Means means(small);
  const Levels levels = has_bytes ? Levels{} : choose_levels(means);
  bool has_nonfinite = false;
  Raster rgb = on_screen(means, levels, std::max(1, kSquareSide * small.format.size.width / shown.width),
                         has_nonfinite);
  const Scale scale{levels.black, levels.white};
  if (levels != Levels{})
    caption += "; shown from " + scale.label(scale.low) + " to " + scale.label(scale.high);
  if (has_nonfinite) caption += "; magenta is not finite";
  return rgb;
}

std::string caption_of(const PixelFormat& format, int page_count) {
  return fmt::format("{} × {}, {}, {}{}", format.size.width, format.size.height, describe_channels(format),
                     type_name(format.type),
                     page_count > 1 ? "; the first of " + counted(page_count, "page") : "");
}

Preview make_preview(const PixelView& page, int page_count, bool with_icon) {
  try {
    const ImageSize size = upright_size(page.full_size.value_or(page.format.size), page.orientation);
    const ImageSize shown = fitted(size, kPreviewBox);
    std::string caption = caption_of(with_size(page.format, size), page_count);
    const Raster rgb = displayable(page, shown, caption);
    return {embedded(rgb, shown), caption, with_icon ? thumbnail(rgb, kIconBox) : Picture{}};
  } catch (const std::exception& error) {
    return missing_preview(error);
  }
}

Preview missing_preview(const std::exception& error) {
  return {{}, std::string("cannot be shown: ") + error.what()};
}

}  // namespace gridkiln::report
