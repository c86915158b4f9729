#pragma once

// JSON as text, without a tree.
#include <string>
#include <string_view>

namespace gridkiln {

/// A JSON string. File names need not be UTF-8, so each byte that is not becomes U+EF00 plus its value.
std::string json_string(std::string_view bytes);

/// Undoes that stand-in for a string that was read from JSON.
std::string restore_bytes(std::string text);

/// The shortest text that reads back as the same number, which must be finite.
std::string number_text(double value);
std::string number_text(float value);

}  // namespace gridkiln
