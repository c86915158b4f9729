#include "runner/config/yaml_reader.hpp"

#include <algorithm>
#include <vector>

#include "runner/base/text/characters.hpp"

namespace gridkiln::config {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kWordCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

TextMistake mistake_at(std::string_view text, std::size_t at, std::string cause) {
  const std::string_view before = text.substr(0, at);
  return {1 + static_cast<int>(std::ranges::count(before, '\n')), static_cast<int>(at - before.rfind('\n')),
          std::move(cause)};
}

/// What a line of a chat, a merge or a word processor is, if it is one of those.
const char* foreign_line(std::string_view line) {
  if (line.starts_with("```") || line.starts_with("~~~"))
    return "this line is a Markdown code fence; delete it, and keep only the YAML";
  if (line.starts_with("<<<<<<< ")) return "this line marks a merge conflict; settle that first";
  if (line.starts_with("{\\rtf")) return "this is rich text (RTF); save the file as plain text";
  return nullptr;
}

/// Why a line that starts like a key or an item is neither.
const char* misshapen_line(std::string_view line) {
  const std::size_t end = std::min(line.find_first_not_of(kWordCharacters), line.size());
  const auto is_word = [&](std::size_t at) { return line.find_first_of(kWordCharacters, at) == at; };
  if (line.starts_with('-') && is_word(1)) return "put a space after the dash of a list item";
  if (line.starts_with("* ")) return "a list item starts with a dash, not a star";
  if (end == 0) return nullptr;
  if (line.substr(end).starts_with('=') || line.substr(end).starts_with(" =")) return kNoEqualsSign;
  const bool lacks_space = line.substr(end).starts_with(':') && line.find(": ", end) != end &&
                           end + 1 < line.size() && line[end + 1] != '\t' && is_ascii(line[end + 1]);
  return lacks_space ? "put a space after the colon of this key" : nullptr;
}

/// Follows quotes, brackets and comments just well enough to find the mistakes.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  TextMistakes run() {
    while (at_ < text_.size() && !mistakes_.certain) scan_line();
    if (!brackets_.empty())
      suspect(brackets_.back(), std::string("this ") + text_[brackets_.back()] + " is never closed");
    return mistakes_;
  }

 private:
  void refuse(std::size_t at, std::string cause) {
    mistakes_.certain = mistake_at(text_, at, std::move(cause));
  }
  void suspect(std::size_t at, std::string cause) {
    if (!mistakes_.suspected) mistakes_.suspected = mistake_at(text_, at, std::move(cause));
  }

  [[nodiscard]] std::size_t line_end() const { return std::min(text_.find('\n', at_), text_.size()); }
  [[nodiscard]] bool is_blank(std::size_t at) const {
    return at >= text_.size() || text_[at] == ' ' || text_[at] == '\t' || text_[at] == '\n';
  }

  void scan_line() {
    const std::size_t content = std::min(text_.find_first_not_of(" \t", at_), text_.size());
    const std::string_view indentation = text_.substr(at_, content - at_);
    const bool in_block_text = block_text_below_ && indentation.size() > *block_text_below_;
    if (is_blank(content) || text_[content] == '#' || in_block_text) {
      at_ = line_end() + 1;
      return;
    }
    block_text_below_.reset();
    if (brackets_.empty() && indentation.find('\t') != std::string_view::npos) {
      refuse(at_ + indentation.find('\t'), "a tab is used as indentation; YAML needs spaces");
    } else if (text_.substr(content).starts_with("\u00A0")) {
      refuse(content, "a no-break space is used as indentation; YAML needs plain spaces");
    } else if (brackets_.empty()) {
      check_shape(content);
    }
    if (brackets_.empty()) starts_value_ = true;
    for (at_ = content; at_ < text_.size() && text_[at_] != '\n' && !mistakes_.certain;)
      scan_token(indentation.size());
    ++at_;
  }

  /// An indented line may continue a long text, in which anything is legal.
  void check_shape(std::size_t content) {
    const std::string_view line = text_.substr(content, line_end() - content);
    const char* foreign = foreign_line(line);
    if (foreign != nullptr && content == at_) return refuse(content, foreign);
    if (const char* cause = foreign != nullptr ? foreign : misshapen_line(line)) suspect(content, cause);
  }

  /// Inside a word an odd character is only text, but here it may stand for YAML's own punctuation.
  void check_character() {
    const std::string_view rest = text_.substr(at_);
    const bool follows_mark = at_ > 0 && ":-,]}\"'"sv.find(text_[at_ - 1]) != std::string_view::npos;
    const bool is_colon = rest.starts_with("\uFF1A");
    if (mistakes_.suspected || (!starts_value_ && !follows_mark && !is_colon)) return;
    if (const std::optional<OddCharacter> odd = odd_character_at(rest))
      suspect(at_, "here is " + odd->description);
  }

  void scan_token(std::size_t indentation) {
    const char c = text_[at_];
    const bool in_flow = !brackets_.empty();
    if (c == '#' && is_blank(at_ - 1)) {
      at_ = line_end();
      return;
    }
    if (!is_ascii(c)) check_character();
    if (starts_value_ && (c == '"' || c == '\'')) {
      scan_quoted(c);
    } else if ((starts_value_ || in_flow) && (c == '[' || c == '{')) {
      open_bracket();
    } else if (in_flow && (c == ']' || c == '}')) {
      brackets_.pop_back();
      starts_value_ = false;
    } else if (in_flow && c == ',') {
      if (++flow_items_ > kMaxNodes) refuse(at_, kTooManyNodes);
      starts_value_ = true;
    } else if (c == ':' && (is_blank(at_ + 1) || (at_ > 0 && text_[at_ - 1] == '"'))) {
      starts_value_ = true;
    } else if (starts_value_ && (c == '&' || c == '!')) {
      while (!is_blank(at_ + 1) && "[]{},"sv.find(text_[at_ + 1]) == std::string_view::npos) ++at_;
    } else if (starts_value_ && !in_flow && (c == '|' || c == '>')) {
      block_text_below_ = indentation;
    } else if (!is_blank(at_) && (c != '-' || !is_blank(at_ + 1))) {
      starts_value_ = false;
    }
    ++at_;
  }

  void open_bracket() {
    if (at_ > 0 && text_[at_ - 1] == '$' && !brackets_.empty()) {
      refuse(at_ - 1, "inside [ ] or { }, a path with ${...} needs quotes around it");
    }
    const std::size_t end = std::min(text_.find_first_not_of(kWordCharacters, at_ + 1), text_.size());
    const bool is_word_in_braces = text_[at_] == '{' && end > at_ + 1 && text_.substr(end).starts_with('}');
    const bool is_in_a_path =
        !starts_value_ || (!is_blank(end + 1) && ",]}:"sv.find(text_[end + 1]) == std::string_view::npos);
    if (is_word_in_braces && is_in_a_path)
      suspect(at_, "put quotes around a path with " + std::string(text_.substr(at_, end + 1 - at_)) +
                       ", or YAML reads the braces as a map");
    brackets_.push_back(at_);
    if (brackets_.size() > kMaxNesting) refuse(at_, kTooDeep);
    starts_value_ = true;
  }

  /// Leaves `at_` on the closing quote.
  void scan_quoted(char mark) {
    const std::size_t opening = at_;
    bool spans_lines = false;
    for (++at_; at_ < text_.size(); ++at_) {
      spans_lines |= text_[at_] == '\n';
      if (mark == '"' ? text_[at_] == '\\' : text_.substr(at_).starts_with("''")) {
        ++at_;
      } else if (text_[at_] == mark) {
        break;
      }
    }
    if (spans_lines || at_ >= text_.size()) {
      // With an odd number of quotes, the first that spans lines is the one to mend.
      first_long_quote_ = std::min(first_long_quote_, opening);
      const std::string cause =
          std::string("this quote (") + text_[first_long_quote_] + ") is never closed on its line";
      suspect(first_long_quote_, cause);
      if (at_ >= text_.size()) refuse(first_long_quote_, cause);
    }
    starts_value_ = false;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  bool starts_value_ = true;
  std::vector<std::size_t> brackets_;
  std::size_t flow_items_ = 0;
  std::size_t first_long_quote_ = std::string_view::npos;
  std::optional<std::size_t> block_text_below_;  // lines indented further are the text of a `|` or `>`
  TextMistakes mistakes_;
};

}  // namespace

TextMistakes find_text_mistakes(std::string_view text) {
  const auto* control = std::ranges::find_if(
      text, [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t'; });
  if (control == text.end()) return Scanner(text).run();
  const std::size_t at = control - text.begin();
  return {mistake_at(
              text, at,
              "this is not a plain text file: here is the control character " + visible(text.substr(at, 1))),
          std::nullopt};
}

}  // namespace gridkiln::config
