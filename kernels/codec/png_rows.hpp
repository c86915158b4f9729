#pragma once

// PNG's rows before compression: a filter's number, and then each byte less that filter's prediction from the
// pixels to the left and above. Samples are big-endian there. The formats have 8 or 16 bits and up to 4
// channels.
#include "kernels/filters/samples.hpp"

namespace gridkiln::png_rows {

inline std::size_t filtered_bytes(const PixelFormat& format) { return format.bytes() + format.size.height; }

/// The rows from `begin` to before `end`. If it `predicts`, each takes the filter that leaves the least.
void filter(const PixelFormat& format, const void* pixels, bool predicts, int begin, int end, void* rows);

/// False if a row names no filter.
bool unfilter(const PixelFormat& format, const void* rows, void* pixels);

}  // namespace gridkiln::png_rows
