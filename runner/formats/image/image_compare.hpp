#pragma once

#include <string>

namespace gridkiln {

/// Bit for bit and page for page, however they are encoded. Throws if one cannot be read.
bool have_same_pixels(const std::string& first, const std::string& second);

}  // namespace gridkiln
