#include "runner/report/html.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>

#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/base/text/utf8.hpp"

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
    const unsigned byte = byte_at(text, 0);
    if (const auto point = first_code_point(text); point && byte >= 0x80) length = point->length;
    if (length > 0) {
      text_ += text.substr(0, length);
    } else if (entity(text[0]) != nullptr) {
      text_ += entity(text[0]);
    } else {
      text_ += fmt::format("\\x{:02x}", byte);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

void Html::put(double coordinate) {
  text_ += fmt::format("{}", static_cast<double>(std::lround(coordinate * 10)) / 10);
}

std::string clipped(std::string_view text, std::size_t length) {
  return std::string(shortened(text, length)) + (text.size() > length ? "…" : "");
}

Html first_few_note(std::size_t shown, std::size_t count, const std::string& noun, const char* file) {
  if (shown >= count) return {};
  return Html().add(R"(<p class="note">Showing the first {} of {}; {} has them all.</p>)", shown,
                    counted(count, noun), file);
}

}  // namespace gridkiln::report
