#pragma once

// OpenImageIO chooses the tags and compresses the strips, in memory, and libtiff puts them in the file.
// Left to itself, OpenImageIO walks the whole chain of pages to add one, and every few seconds saves a
// directory that stays in the file, so that the bytes depend on the machine's speed.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

std::unique_ptr<ImageWriter> create_tiff(const WriterSetup& setup);

}  // namespace gridkiln
