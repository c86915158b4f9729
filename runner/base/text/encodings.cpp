#include "runner/base/text/encodings.hpp"

#include <filesystem>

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
    return std::filesystem::path(units)
        .string();  // the standard library's one converter that is not deprecated
  } catch (const std::filesystem::filesystem_error&) {
    return std::string(bytes);
  }
}

/// Without a byte order mark, the zeros around an ASCII first character tell the encoding.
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

}  // namespace gridkiln
