#pragma once

#include "kernels/filters/workspace.hpp"
#include "runner/jobs/image/page/preview.hpp"

namespace gridkiln::report {

/// Reduced, edges could not be judged, so a large page shows only this middle part.
Rect outlined_part(ImageSize page);

/// The objects' edges over a picture. Both images are that part of a page.
Preview outlines_over(filters::Workspace& workspace, ImageSize page, const filters::Image& backdrop,
                      const filters::Image& labels);

}  // namespace gridkiln::report
