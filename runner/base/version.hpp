#pragma once

namespace gridkiln {

/// CMakeLists.txt reads the version from this line.
constexpr const char* kVersion = "0.2.0";

/// Of manifests, identities, journals, checkpoints and HDF5 files.
constexpr int kFormat = 1;

/// Goes up whenever the same job would give other values.
constexpr int kNumerics = 1;

}  // namespace gridkiln
