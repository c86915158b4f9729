#pragma once

// JPEG files whose scans are coded on a device, by kernels/codec. libjpeg-turbo still takes the headers, and
// gives the same results where these decline.
#include "kernels/filters/workspace.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

/// `pixels` are on the device, and have room for the size shrunk.
bool decode_jpeg_on_device(filters::Workspace& workspace, std::string_view file, int shrink, void* pixels);

/// A file without metadata. `subsampling` is as in 4:2:0.
std::optional<std::string> encode_jpeg_on_device(filters::Workspace& workspace, const PixelFormat& format,
                                                 const void* pixels, int quality,
                                                 const std::string& subsampling);

}  // namespace gridkiln
