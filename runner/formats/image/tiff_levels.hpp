#pragma once

#include "runner/base/files/files.hpp"
#include "runner/formats/image/metadata.hpp"

namespace gridkiln {

/// One plane of a TIFF file: the offsets of its directories, from the full level down.
using TiffLevels = std::vector<std::uint64_t>;

/// Tells planes from their levels, and from previews and masks. Throws ImageError for a broken chain of
/// directories, and for a camera's raw file.
std::vector<TiffLevels> find_tiff_planes(const TagReader& reader, const File& file, Losses& losses);

}  // namespace gridkiln
