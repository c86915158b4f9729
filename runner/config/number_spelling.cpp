#include "runner/config/number_spelling.hpp"

#include <algorithm>

#include "runner/base/text/characters.hpp"
#include "runner/base/text/utf8.hpp"
#include "runner/config/decimal.hpp"

namespace gridkiln::config {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kDigits = "0123456789";

bool starts_with_digit(std::string_view text) { return text.find_first_of(kDigits) == 0; }

bool is_number(std::string_view text) { return Decimal::parse(text).has_value(); }

/// As in 2 000, 2'000 and 2.000.000.
bool has_thousands_separator(std::string text) {
  if (std::ranges::count(text, '.') > 1) std::ranges::replace(text, '.', '_');
  for (const std::string_view separator : {" "sv, "'"sv, "\u00A0"sv, "\u2009"sv, "\u2019"sv, "\u202F"sv}) {
    const std::size_t at = text.find(separator);
    if (at == std::string::npos) continue;
    text.replace(at, separator.size(), "_");
    break;
  }
  const std::size_t mark = text.find('_');
  return mark != std::string::npos && is_number(text.substr(0, mark)) &&
         std::min(text.find_first_not_of(kDigits, mark + 1), text.size()) == mark + 4;
}

/// What follows the number that `text` starts with, or nothing if it starts with none.
std::string_view suffix_of(std::string_view text) {
  std::size_t end = std::min(text.find_first_not_of("+-0123456789._eE"), text.size());
  while (end > 0 && !is_number(text.substr(0, end))) --end;
  if (end == 0) return "";
  return text.substr(std::min(text.find_first_not_of(' ', end), text.size()));
}

/// The characters between two numbers on one line; 0 for anything else.
std::ptrdiff_t gap_between(const Node& before, const Node& after) {
  if (before.where.line != after.where.line || !is_number(before.text) || !is_number(after.text)) return 0;
  return after.where.column - before.where.column - std::ssize(before.text);
}

}  // namespace

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == std::string_view::npos;
}

bool has_decimal_comma(std::string text) {
  std::ranges::replace(text, ',', '_');
  return is_number(text);
}

std::string number_hint(std::string_view text) {
  constexpr std::size_t kLongestNumber = 100;
  text = shortened(text, kLongestNumber);
  if (has_thousands_separator(std::string(text)))
    return "; leave the thousands separator out, or write it as _";
  if (std::string hint = odd_character_hint(text); !hint.empty()) return hint;
  if (text.starts_with('$')) return "; variables are expanded only in paths, so pass this one with --set";
  const std::string_view suffix = suffix_of(text);
  if (suffix.empty()) return "";
  if (suffix.starts_with('#') || suffix.starts_with("//")) return "; a comment starts with a space and #";
  if (suffix == "," || suffix == ";") return "; remove the " + quote(suffix) + " after the number";
  // 1/4, 10^3, 0x10 and the like; but W/m2 is a unit.
  if (starts_with_digit(suffix) || suffix.find_first_of("*+-./^x") == 0 || suffix.starts_with("\u00D7") ||
      (suffix.find_first_of("dD") == 0 && is_number(suffix.substr(1)))) {
    return "; write one decimal number, as in 0.25 or 2e3";
  }
  return "; a number takes no unit, so convert it if need be and leave out " + quote(suffix) +
         " (conduction is in metres, seconds and watts, and a share is a fraction)";
}

bool has_thousands_point(std::string_view text) {
  const std::size_t point = text.find_first_not_of(kDigits);
  return point >= 1 && point <= 3 && text[0] != '0' && text.substr(point) == ".000";
}

bool are_split_number(const Node& before, const Node& after) {
  return gap_between(before, after) == 1 && starts_with_digit(after.text);
}

std::optional<std::size_t> find_split_number(const std::vector<NodePtr>& items) {
  std::optional<std::size_t> first;
  bool has_spaced_comma = false;
  for (std::size_t at = 0; at + 1 < items.size() && !(first && has_spaced_comma); ++at) {
    const Node& before = *items[at];
    const Node& after = *items[at + 1];
    const std::ptrdiff_t gap = gap_between(before, after);
    has_spaced_comma |= gap > 1;
    if (gap != 1 || !is_digits(after.text) || before.text.find('.') != std::string::npos) continue;
    if (after.text.size() > 1 && after.text[0] == '0') return at;
    if (!first) first = at;
  }
  return has_spaced_comma ? first : std::nullopt;
}

}  // namespace gridkiln::config
