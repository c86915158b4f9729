#pragma once

// JPEG files whose segments come from different hands: another codec's pixels with OpenImageIO's metadata, or
// its pixels with a long colour profile.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

std::unique_ptr<ImageWriter> create_jpeg(const WriterSetup& setup);

/// Whether it is gray or YCbCr, and has its end mark. The CPU codec converts or refuses the others.
bool is_ordinary_jpeg(std::string_view file);

struct JpegMetadata {
  std::string segments;  // as the CPU codec would write them
  std::string subsampling;
  std::vector<std::string> losses;
};

JpegMetadata jpeg_metadata(const OutputPage& page, const WriterSetup& setup);

/// `file` with `segments` in place of its own metadata.
std::string with_metadata(std::string_view file, const std::string& segments);

}  // namespace gridkiln
