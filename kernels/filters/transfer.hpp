#pragma once

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

/// Rounds to a kernel type and interleaves into the device's own memory.
void pack(Workspace& workspace, const Image& image, SampleType type, void* pixels);

/// The same into host memory. Waits.
void download(Workspace& workspace, const Image& image, SampleType type, void* pixels);

}  // namespace gridkiln::filters
