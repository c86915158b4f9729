#pragma once

#include "runner/jobs/image/streaming/lazy_image.hpp"

namespace gridkiln {

class Streamer;

/// As the filter. It first makes a pass over the frames for each of their colours.
LazyImage flat_fielded(Streamer& streamer, const LazyImage& image, const LazyImage& flat,
                       const std::optional<LazyImage>& dark);

}  // namespace gridkiln
