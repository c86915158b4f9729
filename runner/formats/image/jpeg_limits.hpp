#pragma once

// A JPEG segment holds 64 KB, and libjpeg exits the process when it is given more.
#include "runner/formats/image/oiio.hpp"

namespace gridkiln {

constexpr std::size_t kSegmentBytes = 65533;

/// What follows the name, the segment's number and their count.
constexpr std::size_t kProfileBytesASegment = kSegmentBytes - 14;

/// Shortens or drops the longest attributes, no further than it must, and adds a loss for each.
void fit_to_segments(OIIO::ImageSpec& spec, std::vector<std::string>& losses);

}  // namespace gridkiln
