#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gridkiln::report {

/// Markup, in which text can never become markup: tags come only from literals, and all else is escaped.
class Html {
 public:
  /// Appends `pattern` with the next value in place of each `{}`, be it in an element or a quoted attribute.
  /// Control characters and bytes that are not UTF-8 show as \xNN. A real number is taken for a coordinate,
  /// and gets one decimal.
  template <std::size_t kSize, class... Values>
  Html& add(const char (&pattern)[kSize], const Values&... values) {
    std::string_view rest(pattern, kSize - 1);
    ((rest = copy_to_next_value(rest), put(values)), ...);
    text_ += rest;
    return *this;
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }

 private:
  std::string_view copy_to_next_value(std::string_view pattern);
  void put(const Html& markup) { text_ += markup.text_; }
  void put(std::string_view text);
  void put(double coordinate);
  void put(std::integral auto number) { text_ += std::to_string(number); }

  std::string text_;
};

/// At most `length` bytes of whole characters, and an ellipsis if there were more.
std::string clipped(std::string_view text, std::size_t length);

/// Says that a list is cut short, and which file has the rest. Empty if all of it is shown.
Html first_few_note(std::size_t shown, std::size_t count, const std::string& noun, const char* file);

/// At most `most` of the indices below `count`, evenly spaced from the first to the last.
inline std::vector<std::int64_t> spread(std::int64_t count, std::int64_t most) {
  std::vector<std::int64_t> indices(std::min(count, most));
  const std::int64_t gaps = std::max<std::int64_t>(std::ssize(indices) - 1, 1);
  for (std::int64_t at = 0; at < std::ssize(indices); ++at)
    indices[at] = (count - 1) / gaps * at + (count - 1) % gaps * at / gaps;
  return indices;
}

}  // namespace gridkiln::report
