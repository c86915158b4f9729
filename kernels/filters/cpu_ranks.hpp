#pragma once

// Rank filters whose best method on a CPU differs from that on a GPU. They only pick values, in the order of
// `order_key`, so the method cannot change a bit.
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// The time for a pixel grows with the radius, not with the area.
Plane cpu_median(Workspace& workspace, const PlaneView& plane, int radius, Border border);
Plane cpu_disk_extreme(Workspace& workspace, const PlaneView& plane, int radius, Border border,
                       bool is_greatest);

}  // namespace gridkiln::filters
