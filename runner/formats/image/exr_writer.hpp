#pragma once

// OpenImageIO encodes each page as a file of its own, whose header and chunks then become a part. It refuses
// a data window that starts below 0, as every image with overscan does, and OpenEXR's writer of many parts
// keeps a compressor of nearly 2 MB for each until the end.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

std::unique_ptr<ImageWriter> create_exr(const WriterSetup& setup);

}  // namespace gridkiln
