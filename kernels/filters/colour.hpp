#pragma once

#include "kernels/filters/colormap.hpp"
#include "kernels/filters/image.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

constexpr Rgb kRec709{0.2126F, 0.7152F, 0.0722F};
constexpr Rgb kRec601{0.299F, 0.587F, 0.114F};

/// The first three colours become one. With fewer, the image stays as it is.
Image grayscale(Workspace& workspace, Image image, Rgb weights);
ImageShape grayscale_shape(ImageShape shape);

/// Gray from `low` to `high` becomes three colours. NaN counts as `low`.
Image colormap(Workspace& workspace, Image image, Colormap name, double low, double high);
ImageShape colormap_shape(ImageShape shape);

/// Picks by role count up from here: red, green, blue, alpha.
constexpr int kRedPick = -4;
constexpr int kAlphaPick = -1;

/// `order` holds indices or roles. Gray serves as red, green and blue, and a missing alpha is opaque.
/// Alpha stays alpha unless it comes first, and the channels after it are extras.
Image pick_channels(Workspace& workspace, Image image, std::vector<int> order);
ImageShape picked_shape(ImageShape shape, std::vector<int> order);

/// `background` has one value, or one for each colour. Gray over a colour becomes colour.
Image flatten(Workspace& workspace, Image image, const std::vector<float>& background);
ImageShape flattened_shape(ImageShape shape, const std::vector<float>& background);

}  // namespace gridkiln::filters
