#pragma once

// WebP goes through libwebp itself: OpenImageIO 2.5 never writes it losslessly, and spoils colour under
// low alpha.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

std::unique_ptr<ImageReader> open_webp(const File& file);
std::unique_ptr<ImageWriter> create_webp(const WriterSetup& setup);

}  // namespace gridkiln
