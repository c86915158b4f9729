#include "runner/base/text/strings.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>

namespace gridkiln {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    parts.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

std::string first_few(std::vector<std::string> names) {
  constexpr std::size_t kMostNamed = 5;
  if (names.size() <= kMostNamed) return join(names, ", ");
  const std::size_t more = names.size() - kMostNamed;
  names.resize(kMostNamed);
  return join(names, ", ") + " and " + std::to_string(more) + " more";
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace gridkiln
