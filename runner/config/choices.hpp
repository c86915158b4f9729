#pragma once

#include <algorithm>

#include "runner/base/mapped.hpp"
#include "runner/config/types.hpp"

namespace gridkiln::config {

/// The words that a key takes, each with what it stands for, in the order in which messages list them.
template <class Value>
struct Choices {
  std::vector<std::pair<std::string, Value>> entries;

  [[nodiscard]] std::vector<std::string> words() const {
    return mapped(entries, &std::pair<std::string, Value>::first);
  }
  [[nodiscard]] TypePtr type() const { return one_of(words()); }

  [[nodiscard]] std::optional<Value> find(const Node& word) const {
    const auto found = std::ranges::find(entries, word.text, [](const auto& entry) { return entry.first; });
    return found != entries.end() ? std::optional(found->second) : std::nullopt;
  }

  /// For a node that was resolved against `type()`.
  Value operator[](const Node& word) const { return find(word).value(); }
};

}  // namespace gridkiln::config
