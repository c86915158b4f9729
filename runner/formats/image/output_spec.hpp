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

}  // namespace gridkiln
