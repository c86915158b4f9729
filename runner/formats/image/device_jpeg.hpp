#pragma once

// JPEG files whose scans are coded on a device, by kernels/codec. libjpeg-turbo still takes the headers, and
// gives the same results where these decline.
#include "kernels/codec/exact_jpeg.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

/// What jpeg::decode takes of a file, which must outlive it; the caller adds the pixels. Nothing if the
/// headers are unusual.
std::optional<jpeg::Picture> jpeg_picture(std::string_view file, int shrink);

/// A file without metadata. `subsampling` is as in 4:2:0.
std::optional<std::string> encode_jpeg_on_device(filters::Workspace& workspace, const PixelFormat& format,
                                                 const void* pixels, int quality,
                                                 const std::string& subsampling);

}  // namespace gridkiln
