#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// The middle value of the square, in the order of `order_key`.
Image median(Workspace& workspace, Image image, int radius, Border border);

}  // namespace gridkiln::filters
