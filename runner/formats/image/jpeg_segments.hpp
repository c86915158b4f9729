#pragma once

// The segments around a JPEG's pixels, for either codec.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

/// Fills in the page's metadata and orientation.
void read_jpeg_metadata(std::string_view file, Page& page);
/// Those that hold `metadata`, to follow the start mark.
std::string jpeg_segments(Metadata metadata, Losses& losses);
/// As in 4:2:0; the source's, if that is a JPEG.
std::string jpeg_subsampling(const OutputPage& page);

/// `file` with `segments` in place of its own metadata.
std::string with_metadata(std::string_view file, const std::string& segments);
/// Whether it is gray or YCbCr, and has its end mark. The CPU codec converts or refuses the others.
bool is_ordinary_jpeg(std::string_view file);

/// Whether the start of a file has all up to its first pixels.
bool has_scan_header(std::string_view start);

}  // namespace gridkiln
