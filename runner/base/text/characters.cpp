#include "runner/base/text/characters.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "runner/base/text/strings.hpp"
#include "runner/base/text/utf8.hpp"

namespace gridkiln {
namespace {

using Oddity = OddCharacter::Kind;

struct Family {
  Oddity kind;
  const char* name;
  const char* remedy;
};

constexpr Family kStrayByte{Oddity::not_utf8, "a byte that is not UTF-8", "save the file as UTF-8"};
constexpr Family kControl{Oddity::control, "a control character", "delete it"};
constexpr Family kInvisible{Oddity::invisible, "an invisible character", "delete it"};
constexpr Family kNoBreakSpace{Oddity::space, "a no-break space", "type a plain space"};
constexpr Family kOtherSpace{Oddity::space, "a typographic space", "type a plain space"};
constexpr Family kCurlyQuote{Oddity::quote, "a curly quote", "type a straight one"};
constexpr Family kDash{Oddity::punctuation, "a typographic dash", "type a plain -"};
constexpr Family kMinus{Oddity::punctuation, "a typographic minus", "type a plain -"};
constexpr Family kBullet{Oddity::punctuation, "a bullet", "type a plain -"};
constexpr Family kFullWidth{Oddity::punctuation, "a full-width character", "type the ASCII one"};

struct Range {
  char32_t first;
  char32_t last;
  const Family* family;
};

/// Ascending.
constexpr auto kRanges = std::to_array<Range>({
    {0x0000, 0x001F, &kControl},      {0x007F, 0x009F, &kControl},    {0x00A0, 0x00A0, &kNoBreakSpace},
    {0x00AB, 0x00AB, &kCurlyQuote},   {0x00AD, 0x00AD, &kInvisible},  {0x2000, 0x200A, &kOtherSpace},
    {0x200B, 0x200F, &kInvisible},    {0x2010, 0x2015, &kDash},       {0x2018, 0x201F, &kCurlyQuote},
    {0x2022, 0x2022, &kBullet},       {0x2028, 0x2029, &kControl},    {0x202A, 0x202E, &kInvisible},
    {0x202F, 0x202F, &kNoBreakSpace}, {0x205F, 0x205F, &kOtherSpace}, {0x2060, 0x2069, &kInvisible},
    {0x2212, 0x2212, &kMinus},        {0x3000, 0x3000, &kOtherSpace}, {0xFEFF, 0xFEFF, &kInvisible},
    {0xFF01, 0xFF5E, &kFullWidth},
});

struct Character : CodePoint {
  const Family* family = nullptr;  // null for an ordinary one

  [[nodiscard]] std::string number() const {
    return family == &kStrayByte ? fmt::format("0x{:02X}", unsigned{code})
                                 : fmt::format("U+{:04X}", unsigned{code});
  }
  [[nodiscard]] OddCharacter odd() const {
    return {family->kind, fmt::format("{} ({}); {}", std::string(family->name), number(), family->remedy)};
  }
};

/// `text` may not be empty.
Character first_of(std::string_view text) {
  const std::optional<CodePoint> point = first_code_point(text);
  if (!point) return {{byte_at(text, 0)}, &kStrayByte};
  const auto* range = std::ranges::lower_bound(kRanges, point->code, {}, &Range::last);
  return {*point, range != kRanges.end() && range->first <= point->code ? range->family : nullptr};
}

/// The first odd character for which `counts(kind, is_first, is_last)`.
template <class Counts>
std::optional<OddCharacter> find_odd(std::string_view text, Counts counts) {
  for (std::size_t at = 0; at < text.size();) {
    const Character character = first_of(text.substr(at));
    const std::size_t end = at + character.length;
    if (character.family != nullptr && counts(character.family->kind, at == 0, end == text.size()))
      return character.odd();
    at = end;
  }
  return std::nullopt;
}

}  // namespace

std::optional<OddCharacter> odd_character_at(std::string_view text) {
  const Character character = text.empty() ? Character{} : first_of(text);
  return character.family != nullptr ? std::optional(character.odd()) : std::nullopt;
}

std::string odd_character_hint(std::string_view text) {
  const std::optional<OddCharacter> odd = find_odd(text, [](Oddity, bool, bool) { return true; });
  return odd ? "; it holds " + odd->description : "";
}

std::optional<OddCharacter> oddity_in_name(std::string_view text) {
  return find_odd(text, [](Oddity kind, bool is_first, bool is_last) {
    return kind >= Oddity::control || (kind >= Oddity::space && (is_first || is_last)) ||
           (kind == Oddity::quote && is_first);
  });
}

std::string visible(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character character = first_of(text);
    if (character.family != nullptr && character.family->kind >= Oddity::space) {
      shown += "<" + character.number() + ">";
    } else {
      shown += text.substr(0, character.length);
    }
    text.remove_prefix(character.length);
  }
  return shown;
}

}  // namespace gridkiln
