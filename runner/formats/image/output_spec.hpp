#pragma once

#include "runner/formats/image/image_writer.hpp"
#include "runner/formats/image/oiio.hpp"

namespace gridkiln {

/// Of the cheap filters, it gives photographs the smallest files.
constexpr int kPngAverageFilter = 64;

/// The header for a page: the source's metadata, less what no longer holds or does not fit, and the encoder's
/// settings. Throws ImageError if the page is too large for the format.
OIIO::ImageSpec output_spec(const OutputPage& page, const WriterSetup& setup,
                            std::vector<std::string>& losses);

/// Empty if there is none.
std::string_view colour_profile(const OIIO::ImageSpec& spec);

// A JPEG segment holds 64 KB, and libjpeg exits the process when it is given more.

constexpr std::size_t kSegmentBytes = 65533;

/// What follows the name, the segment's number and their count.
constexpr std::size_t kProfileBytesASegment = kSegmentBytes - 14;

/// Shortens or drops the longest attributes, no further than it must, and adds a loss for each.
void fit_to_segments(OIIO::ImageSpec& spec, std::vector<std::string>& losses);

}  // namespace gridkiln
