#pragma once

// As the filters of these names. However much they shrink, they hold only a few tiles.
#include "runner/jobs/image/streaming/lazy_image.hpp"

namespace gridkiln {

LazyImage resized(const LazyImage& image, const filters::SizeRequest& request, filters::Resampling resampling,
                  bool picks_extras);
LazyImage resized_part(const LazyImage& image, const filters::Part& part, ImageSize to,
                       filters::Resampling resampling);

}  // namespace gridkiln
