#pragma once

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

}  // namespace gridkiln::filters
