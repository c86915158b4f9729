#include "runner/base/text/utf8.hpp"

#include "runner/base/text/strings.hpp"

namespace gridkiln {

std::optional<CodePoint> first_code_point(std::string_view text) {
  const unsigned lead = byte_at(text, 0);
  if (!text.empty() && lead < 0x80) return CodePoint{lead};
  if (lead < 0xC2 || lead > 0xF4) return std::nullopt;
  const std::size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  char32_t code = lead & 0x7FU >> length;
  for (std::size_t at = 1; at < length; ++at) {
    if ((byte_at(text, at) & 0xC0U) != 0x80) return std::nullopt;
    code = code << 6U | (byte_at(text, at) & 0x3FU);
  }
  const bool is_overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  if (is_overlong || is_surrogate || code > 0x10FFFF) return std::nullopt;
  return CodePoint{code, length};
}

std::string_view shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  for (std::size_t end = 0;;) {
    const std::size_t next = end + first_code_point(text.substr(end)).value_or(CodePoint{}).length;
    if (next > bytes) return text.substr(0, end);
    end = next;
  }
}

}  // namespace gridkiln
