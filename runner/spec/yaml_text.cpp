#include "runner/spec/yaml_text.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

namespace gridkiln::spec {
namespace {

using namespace std::string_view_literals;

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

/// Follows quotes, brackets and comments just well enough to find the slips.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  Slips run() {
    while (at_ < text_.size() && !slips_.certain) scan_line();
    if (!slips_.certain && !brackets_.empty() && !slips_.suspected) {
      slips_.suspected =
          slip(brackets_.back(), std::string("this ") + text_[brackets_.back()] + " is never closed");
    }
    return slips_;
  }

 private:
  [[nodiscard]] Slip slip(std::size_t at, std::string cause) const {
    const std::string_view before = text_.substr(0, at);
    return {1 + static_cast<int>(std::ranges::count(before, '\n')), static_cast<int>(at - before.rfind('\n')),
            std::move(cause)};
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
      slips_.certain = slip(at_ + indentation.find('\t'), "a tab is used as indentation; YAML needs spaces");
    } else if (text_.substr(content).starts_with("\xC2\xA0")) {
      slips_.certain = slip(content, "a no-break space is used as indentation; YAML needs plain spaces");
    }
    if (brackets_.empty()) starts_value_ = true;
    for (at_ = content; at_ < text_.size() && text_[at_] != '\n' && !slips_.certain;)
      scan_token(indentation.size());
    ++at_;
  }

  void scan_token(std::size_t indentation) {
    const char c = text_[at_];
    const bool in_flow = !brackets_.empty();
    if (c == '#' && is_blank(at_ - 1)) {
      at_ = line_end();
      return;
    }
    if (starts_value_ && (c == '"' || c == '\'')) {
      scan_quoted(c);
    } else if ((starts_value_ || in_flow) && (c == '[' || c == '{')) {
      open_bracket();
    } else if (in_flow && (c == ']' || c == '}')) {
      brackets_.pop_back();
      starts_value_ = false;
    } else if (in_flow && c == ',') {
      if (++flow_items_ > kMaxNodes) slips_.certain = slip(at_, kTooManyNodes);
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
      slips_.certain = slip(at_ - 1, "inside [ ] or { }, a path with ${...} needs quotes around it");
    }
    brackets_.push_back(at_);
    if (brackets_.size() > kMaxNesting) slips_.certain = slip(at_, kTooDeep);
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
    if (!slips_.suspected && (spans_lines || at_ >= text_.size())) {
      slips_.suspected = slip(opening, std::string("this quote (") + mark + ") is never closed on its line");
    }
    // With an odd number of quotes, the first that spans lines is the one to mend.
    if (at_ >= text_.size()) slips_.certain = slips_.suspected;
    starts_value_ = false;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  bool starts_value_ = true;
  std::vector<std::size_t> brackets_;
  std::size_t flow_items_ = 0;
  std::optional<std::size_t> block_text_below_;  // lines indented further are the text of a `|` or `>`
  Slips slips_;
};

}  // namespace

std::string clean_text(std::string_view bytes) {
  const std::string converted = to_utf8(bytes);
  bytes = converted;
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.ends_with('\x1A')) bytes.remove_suffix(1);  // the end-of-file mark of DOS tools
  std::string text;
  text.reserve(bytes.size() + 1);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (!bytes.substr(at).starts_with("\r\n")) text += bytes[at] == '\r' ? '\n' : bytes[at];
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

Slips find_slips(std::string_view text) {
  const bool is_binary = std::ranges::any_of(
      text, [](char c) { return static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t'; });
  if (is_binary) return {Slip{0, 0, "this is not a text file: it holds control characters"}, std::nullopt};
  return Scanner(text).run();
}

}  // namespace gridkiln::spec
