#pragma once

// Names and job files may hold any bytes, so nothing here assumes that its text is valid.
#include <optional>
#include <string>
#include <string_view>

namespace gridkiln {

struct CodePoint {
  char32_t code = 0;
  std::size_t length = 1;  // in bytes
};

/// Nothing if `text` is empty, or does not start with valid UTF-8.
std::optional<CodePoint> first_code_point(std::string_view text);

bool is_utf8(std::string_view text);

/// At most `bytes` of its start, without cutting a character.
std::string_view shortened(std::string_view text, std::size_t bytes);

/// UTF-8 with `\n` line ends and no byte order mark, from that or UTF-16 or UTF-32 with any line ends.
std::string clean_text(std::string_view bytes);

}  // namespace gridkiln
