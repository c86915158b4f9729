#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// `pixels` must stay as they are until the workspace has next been waited for. If they are in the GPU's
/// memory they may be read in place, so they must then stay until the last work on the image is done.
Image upload(Workspace& workspace, const PixelFormat& format, const void* pixels);

/// Rounds to a kernel type and interleaves into the device's own memory.
void pack(Workspace& workspace, const Image& image, SampleType type, void* pixels);

/// The same into host memory. Waits.
void download(Workspace& workspace, const Image& image, SampleType type, void* pixels);

}  // namespace gridkiln::filters
