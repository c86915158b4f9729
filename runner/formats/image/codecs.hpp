#pragma once

// The formats that OpenImageIO does not handle alone. Each has a file, which says why.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

std::unique_ptr<ImageReader> open_webp(const File& file);
std::unique_ptr<ImageWriter> create_exr(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_tiff(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_webp(const WriterSetup& setup);

}  // namespace gridkiln
