#pragma once

#include <string>

namespace gridkiln {

/// Whether two outputs of the kind that their extension names hold the same values, bit for bit, however
/// they are encoded. Another build's libraries may well write other bytes. Throws if one cannot be read.
bool have_same_values(const std::string& first, const std::string& second);

}  // namespace gridkiln
