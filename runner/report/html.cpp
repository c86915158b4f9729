#include "runner/report/html.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "runner/io/json_text.hpp"

namespace gridkiln::report {
namespace {

/// Null for a character that is not markup.
constexpr const char* entity(char c) {
  if (c == '&') return "&amp;";
  if (c == '<') return "&lt;";
  if (c == '>') return "&gt;";
  if (c == '"') return "&quot;";
  return c == '\'' ? "&#39;" : nullptr;
}

/// A table, since a page is mostly the text of its pictures.
constexpr std::array<bool, 256> kIsPlain = [] {
  std::array<bool, 256> is_plain{};
  for (char c = ' '; c <= '~'; ++c) is_plain[c] = entity(c) == nullptr;
  is_plain['\n'] = true;
  return is_plain;
}();

}  // namespace

std::string_view Html::copy_to_next_value(std::string_view pattern) {
  const std::size_t place = pattern.find("{}");
  text_ += pattern.substr(0, place);
  return pattern.substr(std::min(place, pattern.size()) + 2);  // throws for a value too many
}

void Html::put(std::string_view text) {
  while (!text.empty()) {
    std::size_t length =
        std::ranges::find_if_not(text, [](unsigned char c) { return kIsPlain[c]; }) - text.begin();
    if (length == 0) length = character_length(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (length > 0) {
      text_ += text.substr(0, length);
    } else if (entity(text[0]) != nullptr) {
      text_ += entity(text[0]);
    } else {
      text_ += {'\\', 'x', "0123456789abcdef"[byte >> 4U], "0123456789abcdef"[byte & 15U]};
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

void Html::put(double coordinate) {
  const long tenths = std::lround(coordinate * 10);
  if (tenths < 0) text_ += '-';
  text_ += std::to_string(std::abs(tenths / 10));
  if (tenths % 10 != 0) text_ += {'.', static_cast<char>('0' + std::abs(tenths % 10))};
}

std::string clipped(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string(text);
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80) --length;
  return std::string(text.substr(0, length)) + "…";
}

std::string counted(std::size_t count, const std::string& noun) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3;) digits.insert(end -= 3, ",");
  return digits + " " + noun + (count == 1 ? "" : "s");
}

Html first_few_note(std::size_t shown, std::size_t count, const std::string& noun, const char* file) {
  if (shown >= count) return {};
  return Html().add(R"(<p class="note">Showing the first {} of {}; {} has them all.</p>)", shown,
                    counted(count, noun), file);
}

}  // namespace gridkiln::report
