#pragma once

#include <string>

namespace gridkiln {

/// For two of a simulation's outputs, of the kind that their extension names. Throws if one cannot be read.
bool have_same_recording(const std::string& first, const std::string& second);

}  // namespace gridkiln
