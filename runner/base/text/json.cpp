#include "runner/base/text/json.hpp"

#include <array>
#include <charconv>

#include "runner/base/text/strings.hpp"
#include "runner/base/text/utf8.hpp"

namespace gridkiln {
namespace {

bool starts_with_stand_in(std::string_view text) {
  return byte_at(text, 0) == 0xEE && (byte_at(text, 1) | 1U) == 0xBF;
}

template <class Real>
std::string shortest(Real value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

}  // namespace

std::string json_string(std::string_view bytes) {
  std::string out = "\"";
  while (!bytes.empty()) {
    const unsigned byte = byte_at(bytes, 0);
    std::size_t length = 1;
    if (byte >= ' ' && byte < 0x80) {
      if (byte == '"' || byte == '\\') out += '\\';
      out += bytes[0];
    } else if (const auto point = first_code_point(bytes);
               byte >= 0x80 && point && !starts_with_stand_in(bytes)) {
      length = point->length;
      out += bytes.substr(0, length);
    } else {
      append_hex(out += byte < ' ' ? "\\u00" : "\\uef", byte);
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
