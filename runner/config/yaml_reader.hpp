#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "runner/config/node.hpp"

namespace gridkiln::config {

/// Reads every document that is not empty, with aliases shared and `<<` merged. Gives none after a syntax
/// error or a broken limit. With `with_lines` false, locations name the source alone.
std::vector<NodePtr> read_yaml(std::string_view bytes, const std::shared_ptr<const Origin>& source,
                               Diagnostics& diagnostics, bool with_lines = true);

// The limits on a job file, and the mistakes that are looked for before the YAML parser sees it.

constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20U;
constexpr int kMaxNesting = 64;
constexpr std::size_t kMaxNodes = 5'000'000;
constexpr std::size_t kMaxTextBytes = std::size_t{256} << 20U;
constexpr const char* kTooDeep = "nesting deeper than 64 levels";
constexpr const char* kTooManyNodes = "more than 5 million nodes, counting each use of an alias";
constexpr const char* kTooMuchText = "more than 256 MiB of text, counting each use of an alias";
constexpr const char* kNoEqualsSign = "a setting is written `key: value`, with no =";

struct TextMistake {
  int line = 0;
  int column = 0;
  std::string cause;
};

/// Mistakes that the parser misses, misplaces, or takes gigabytes to notice.
struct TextMistakes {
  std::optional<TextMistake> certain;
  std::optional<TextMistake> suspected;  // legal in itself, but the likely cause of a parse error after it
};

TextMistakes find_text_mistakes(std::string_view text);

}  // namespace gridkiln::config
