#pragma once

// Between the samples that files store and the planes that filters work on.
#include "kernels/filters/workspace.hpp"

namespace gridkiln {

inline std::size_t sample_count(const PixelFormat& format) { return format.size.pixels() * format.channels; }

/// Float32 holds 16 bits exactly, so wider samples are moved in pieces of that size.
PixelFormat in_pieces(ImageSize size, std::size_t pixel_bytes);

/// Drops or repeats channels, and gives alpha the form, as `format` has them.
filters::Image conform(filters::Workspace& workspace, filters::Image image, const PixelFormat& format);

/// Pixels of any stored type, as an image. Waits if it had to convert them.
filters::Image upload_stored(filters::Workspace& workspace, const PixelFormat& format, int bits,
                             const void* pixels);
/// The same for a part of them. The workspace must be the CPU's.
filters::Image upload_stored_part(filters::Workspace& workspace, const PixelFormat& format, int bits,
                                  const void* pixels, Rect box);
/// The reverse, for an image that conforms to `format`.
Buffer<std::byte> download_stored(filters::Workspace& workspace, const filters::Image& image,
                                  const PixelFormat& format);

}  // namespace gridkiln
