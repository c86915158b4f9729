#include "runner/base/text/utf8.hpp"

#include <utf8.h>

namespace gridkiln {

namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\uFEFF";

/// Returns `bytes` as they are if they are not valid in that encoding.
template <class Unit>
std::string decode(std::string_view bytes, bool is_big_endian) {
  std::basic_string<Unit> units(bytes.size() / sizeof(Unit), 0);
  for (std::size_t at = 0; at < units.size() * sizeof(Unit); ++at) {
    const std::size_t place = is_big_endian ? sizeof(Unit) - 1 - at % sizeof(Unit) : at % sizeof(Unit);
    units[at / sizeof(Unit)] |= static_cast<Unit>(static_cast<unsigned char>(bytes[at])) << 8 * place;
  }
  try {
    if constexpr (sizeof(Unit) == 2) return utf8::utf16to8(units);
    if constexpr (sizeof(Unit) == 4) return utf8::utf32to8(units);
  } catch (const utf8::exception&) {
    return std::string(bytes);
  }
}

/// By the table in section 5.2 of YAML's specification.
std::string to_utf8(std::string_view bytes) {
  if (bytes.size() < 4) return std::string(bytes);
  if (bytes.starts_with("\0\0"sv)) return decode<char32_t>(bytes, true);
  if (bytes.substr(2, 2) == "\0\0"sv) return decode<char32_t>(bytes, false);
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return decode<char16_t>(bytes, true);
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return decode<char16_t>(bytes, false);
  return std::string(bytes);
}

}  // namespace

std::string clean_text(std::string_view bytes) {
  const std::string converted = to_utf8(bytes);
  bytes = converted;
  if (bytes.ends_with('\x1A')) bytes.remove_suffix(1);  // the end-of-file mark of DOS tools
  std::string text;
  text.reserve(bytes.size() + 1);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const std::string_view rest = bytes.substr(at);
    // Files that were joined have a mark at the start of each.
    if (rest.starts_with(kByteOrderMark) &&
        (text.empty() || text.ends_with("\n---\n") ||
         (text.ends_with('\n') && rest.substr(kByteOrderMark.size()).starts_with("---")))) {
      at += kByteOrderMark.size() - 1;
    } else if (!rest.starts_with("\r\n")) {
      text += rest[0] == '\r' ? '\n' : rest[0];
    }
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

std::optional<CodePoint> first_code_point(std::string_view text) {
  const std::string_view start = text.substr(0, 4);
  const char* next = start.begin();
  if (utf8::find_invalid(next, start.end()) == next) return std::nullopt;
  const char32_t code = utf8::unchecked::next(next);
  return CodePoint{code, static_cast<std::size_t>(next - start.begin())};
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::string_view shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  for (std::size_t end = 0;;) {
    const std::size_t next = end + first_code_point(text.substr(end)).value_or(CodePoint{}).length;
    if (next > bytes) return text.substr(0, end);
    end = next;
  }
}

}  // namespace gridkiln
