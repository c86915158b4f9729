#pragma once

// Characters that word processors, web pages and old editors put in place of the plain ones, unseen.
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gridkiln {

struct OddCharacter {
  /// Those from `space` on cannot be told by looking.
  enum class Kind : std::uint8_t { quote, punctuation, space, invisible, control, not_utf8 };

  Kind kind;
  std::string description;  // as in "a no-break space (U+00A0); type a plain space"
};

/// The character that `text` starts with, if it is odd.
std::optional<OddCharacter> odd_character_at(std::string_view text);

/// `; it holds ...` for the first odd character of a word that was refused, or else nothing.
std::string odd_character_hint(std::string_view text);

/// Any text can be a name or a path, but these were hardly meant: a curly quote at its start, an unseen
/// character at either end, and a control character or a stray byte anywhere.
std::optional<OddCharacter> oddity_in_name(std::string_view text);

/// Valid UTF-8 on one line, with what cannot be seen spelt out as <U+00A0> or <0xE9>.
std::string visible(std::string_view text);

}  // namespace gridkiln
