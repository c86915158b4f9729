#include "runner/io/json_text.hpp"

#include <array>
#include <charconv>

namespace gridkiln {
namespace {

unsigned byte_at(std::string_view text, std::size_t at) {
  return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
}

bool starts_with_stand_in(std::string_view text) {
  return byte_at(text, 0) == 0xEE && (byte_at(text, 1) | 1U) == 0xBF;
}

template <class Real>
std::string shortest(Real value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

}  // namespace

std::size_t character_length(std::string_view text) {
  const unsigned lead = byte_at(text, 0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2 + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  unsigned code = lead & 0x7FU >> length;
  for (std::size_t at = 1; at < length; ++at) {
    if ((byte_at(text, at) & 0xC0U) != 0x80) return 0;
    code = code << 6U | (byte_at(text, at) & 0x3FU);
  }
  const bool is_overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return is_overlong || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : length;
}

std::string json_string(std::string_view bytes) {
  std::string out = "\"";
  while (!bytes.empty()) {
    const unsigned byte = byte_at(bytes, 0);
    std::size_t length = 1;
    if (byte >= ' ' && byte < 0x80) {
      if (byte == '"' || byte == '\\') out += '\\';
      out += bytes[0];
    } else if (character_length(bytes) != 0 && !starts_with_stand_in(bytes)) {
      length = character_length(bytes);
      out += bytes.substr(0, length);
    } else {
      out += byte < ' ' ? "\\u00" : "\\uef";
      out += "0123456789abcdef"[byte >> 4U];
      out += "0123456789abcdef"[byte & 15U];
    }
    bytes.remove_prefix(length);
  }
  return out += '"';
}

std::string restore_bytes(std::string text) {
  if (text.find('\xEE') == std::string::npos) return text;
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    const bool stands_in = rest.size() >= 3 && starts_with_stand_in(rest);
    bytes += stands_in ? static_cast<char>(byte_at(rest, 1) << 6U | (byte_at(rest, 2) & 0x3FU)) : rest[0];
    rest.remove_prefix(stands_in ? 3 : 1);
  }
  return bytes;
}

std::string number_text(double value) { return shortest(value); }
std::string number_text(float value) { return shortest(value); }

}  // namespace gridkiln
