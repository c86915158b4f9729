#pragma once

#include <optional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// (v - dark) / (flat - dark) * mean(flat - dark), with one mean over the finite values of all colours.
/// Both frames must have the image's size, and its colours or one. Without `dark`, it is 0.
Image flat_field(Workspace& workspace, Image image, Image flat, const std::optional<Image>& dark);

}  // namespace gridkiln::filters
