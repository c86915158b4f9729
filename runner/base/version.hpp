#pragma once

namespace gridkiln {

/// CMakeLists.txt reads the version from this line.
constexpr const char* kVersion = "0.1.0";

}  // namespace gridkiln
