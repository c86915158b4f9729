#pragma once

#include <optional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

Image linear(Workspace& workspace, Image image, float gain, float offset);

/// v^(1 / value). A negative v keeps its sign.
Image gamma(Workspace& workspace, Image image, double value);

/// NaN stays NaN.
Image clamp(Workspace& workspace, Image image, float min, float max);

/// Both curves go on beyond 1, and as a straight line below 0.
Image srgb_to_linear(Workspace& workspace, Image image);
Image linear_to_srgb(Workspace& workspace, Image image);

/// Mends alpha too, within [0, 1], since colour is multiplied by it. Finite samples keep their bits.
Image replace_nonfinite(Workspace& workspace, Image image, float value);

// Filters that depend on the values of a whole page: of all its colours together, where they are finite.

/// How many samples of its colours a whole-number depth would have to clamp by more than a rounding.
std::int64_t count_clipped(Workspace& workspace, const Image& image, bool is_signed);

/// How many are `value`.
std::int64_t count_equal(Workspace& workspace, const Image& image, float value);

/// Calls its argument with each of the pages that share their levels, or with their parts, from any threads
/// at once. They have straight colour. It is called several times.
using Pages = std::function<void(const std::function<void(Workspace&, const Image&)>&)>;

/// The greatest value that falls in the lower of Otsu's two classes, or below it.
float otsu_level(const Pages& pages);

/// Without a level, Otsu's method finds one.
Image threshold(Workspace& workspace, Image image, std::optional<float> level);

/// The values at two percentiles; nothing if no value is finite.
using Range = std::optional<std::array<double, 2>>;
Range percentiles(const Pages& pages, double low_percent, double high_percent);

/// Takes the ends of `range` to 0 and 1, without clamping. If they are equal, it only subtracts them.
Image stretch(Workspace& workspace, Image image, const Range& range);

/// Stretches the page's own percentiles.
Image normalize(Workspace& workspace, Image image, double low_percent, double high_percent);

}  // namespace gridkiln::filters
