#pragma once

#include "kernels/filters/workspace.hpp"
#include "runner/jobs/image/page/preview.hpp"

namespace gridkiln::report {

/// The objects' edges over a picture of the same size. Reduced, they could not be judged, so a large one
/// shows its middle.
Preview outlines_over(filters::Workspace& workspace, const filters::Image& backdrop,
                      const filters::Image& labels);

}  // namespace gridkiln::report
