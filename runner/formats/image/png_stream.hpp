#pragma once

#include <functional>
#include <string>

#include "runner/formats/image/raster.hpp"

namespace gridkiln {

/// Hands `take` a picture's filtered rows as a zlib stream, in pieces of at most a few megabytes.
/// `compression` is one of PNG's in the table of formats.
void compress_png_rows(const PixelFormat& format, const RowSource& source, bool are_indices,
                       const std::string& compression, const std::function<void(std::string_view)>& take);

}  // namespace gridkiln
