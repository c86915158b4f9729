#include "runner/config/diagnostics.hpp"

#include <algorithm>
#include <cctype>
#include <tuple>
#include <utility>

#include "runner/base/mapped.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/utf8.hpp"

namespace gridkiln {
namespace {

constexpr std::size_t kMostMistakes = 200;
constexpr std::size_t kMostWarnings = 20;
constexpr std::size_t kLongestQuote = 200;
constexpr std::size_t kLongestMessage = 8192;

/// Messages repeat keys and paths, which may hold anything.
std::string line_for(const Location& where, std::string_view message) {
  return visible(where.to_string()) + ": " + visible(shortened(message, kLongestMessage));
}

/// Insertions, deletions, substitutions and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> table((a.size() + 1) * (b.size() + 1));
  const auto cost = [&](std::size_t i, std::size_t j) -> std::size_t& {
    return table[i * (b.size() + 1) + j];
  };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      cost(i, j) = i + j;
      if (i == 0 || j == 0) continue;
      cost(i, j) =
          std::min({cost(i - 1, j) + 1, cost(i, j - 1) + 1, cost(i - 1, j - 1) + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        cost(i, j) = std::min(cost(i, j), cost(i - 2, j - 2) + 1);
    }
  }
  return cost(a.size(), b.size());
}

}  // namespace

std::string Location::to_string() const {
  if (line == 0) return source->name;
  return fmt::format("{}:{}:{}", source->name, line, column);
}

bool Diagnostics::Mistake::operator<(const Mistake& other) const {
  return std::tie(source, line, column, text) < std::tie(other.source, other.line, other.column, other.text);
}

void Diagnostics::add(const Location& where, const std::string& message) {
  const auto source =
      static_cast<std::size_t>(std::ranges::find(sources_, where.source->name) - sources_.begin());
  if (source == sources_.size()) sources_.push_back(where.source->name);
  Mistake mistake{source, where.line, where.column, line_for(where, message)};
  if (mistakes_.size() < kMostMistakes) {
    mistakes_.insert(std::move(mistake));
  } else if (!mistakes_.contains(mistake)) {
    overflowed_ = true;
  }
}

void Diagnostics::warn(const Location& where, const std::string& message) {
  warnings_.push_back({where.line, line_for(where, message)});
}

std::vector<Warning> Diagnostics::take_warnings() { return std::exchange(warnings_, {}); }

void Diagnostics::log_once(const std::string& warning, const std::string& note) {
  if (logged_.size() < kMostWarnings && logged_.insert(warning).second) log::warn("{}{}", warning, note);
}

void Diagnostics::throw_if_any() const {
  if (empty()) return;
  std::vector<std::string> lines = mapped(mistakes_, &Mistake::text);
  if (overflowed_) lines.emplace_back("there are more errors; mend these first");
  throw UsageError(join(lines, "\n"));
}

std::string quote(std::string_view text) {
  const std::string_view start = shortened(text, kLongestQuote);
  return "\"" + visible(start) + (start.size() < text.size() ? "...\"" : "\"");
}

std::string suggest(std::string_view word, const std::vector<std::string>& candidates) {
  if (candidates.empty()) return "; nothing is expected here";
  word = shortened(word, kLongestQuote);
  if (std::string hint = odd_character_hint(word); !hint.empty()) return hint;
  const std::string* best = nullptr;
  std::size_t best_distance = 1 + (word.size() + 1) / 3;
  for (const std::string& candidate : candidates) {
    const bool abbreviates = word.size() >= 3 && candidate.find(word) != std::string::npos;
    const std::size_t distance = abbreviates ? 1 : edit_distance(word, candidate);
    if (distance >= best_distance) continue;
    best = &candidate;
    best_distance = distance;
  }
  return best != nullptr ? "; did you mean " + quote(*best) + "?"
                         : "; expected one of: " + join(candidates, ", ");
}

}  // namespace gridkiln
