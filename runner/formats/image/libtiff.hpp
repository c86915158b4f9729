#pragma once

// Opening libtiff on a proxy, and hearing its errors.
#include <tiffio.h>
#include <memory>

#include "runner/formats/image/proxies.hpp"

namespace gridkiln {

using TiffHandle = std::unique_ptr<TIFF, void (*)(TIFF*)>;

/// Null on failure. The proxy must outlive the handle.
TiffHandle open_tiff(Proxy& proxy, const char* mode);
/// This thread's first error since the last call, or nothing.
std::string take_tiff_error();

}  // namespace gridkiln
