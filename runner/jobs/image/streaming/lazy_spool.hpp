#pragma once

#include "runner/jobs/image/streaming/streamer.hpp"

namespace gridkiln {

/// The same image, from a scratch file that one pass fills at once.
LazyImage spooled(Streamer& streamer, const LazyImage& image);

}  // namespace gridkiln
