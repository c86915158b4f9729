#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// `pixels` must stay as they are until the workspace has next been waited for.
Image upload(Workspace& workspace, const PixelFormat& format, const void* pixels);

/// For pixels in memory from `workspace.allocate`, which must not change afterwards. On the GPU it saves
/// the copy where the rows are aligned for a texture.
Image adopt(Workspace& workspace, const PixelFormat& format, const std::shared_ptr<void>& pixels);

/// Rounds to a kernel type and interleaves into the device's own memory.
void pack(Workspace& workspace, const Image& image, SampleType type, void* pixels);

/// The same into host memory. Waits.
void download(Workspace& workspace, const Image& image, SampleType type, void* pixels);

}  // namespace gridkiln::filters
