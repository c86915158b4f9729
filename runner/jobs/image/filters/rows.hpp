#pragma once

// The parts of the filter table, and what their rows share.
#include <algorithm>

#include "runner/jobs/image/filters/filter_table.hpp"

namespace gridkiln::spec {

std::vector<FilterRow> neighbourhood_rows();
std::vector<FilterRow> tone_rows();
std::vector<FilterRow> colour_rows();
std::vector<FilterRow> geometry_rows();

using Words = std::vector<std::string>;

/// `words` must be in the order of the enumeration.
template <class Enumeration>
Enumeration chosen(const Node& word, const Words& words) {
  return static_cast<Enumeration>(std::ranges::find(words, word.text) - words.begin());
}

inline Words borders() { return {"clamp", "mirror", "mirror101", "wrap", "zero", "shrink"}; }

inline Field border(const char* fallback = "clamp", bool may_shrink = false) {
  Words words = borders();
  if (!may_shrink) words.pop_back();
  return defaulted("border", one_of(words), fallback, "What lies beyond the edges.");
}

inline Border border_of(const Node& parameters) { return chosen<Border>(parameters["border"], borders()); }

/// A number that stays finite as a float32.
inline TypePtr sample_value() { return number({-3.4e38, 3.4e38}); }

inline float real(const Node& value) { return static_cast<float>(value.number()); }

inline std::vector<float> reals(const Node& list) {
  std::vector<float> values;
  values.reserve(list.items.size());
  for (const NodePtr& item : list.items) values.push_back(real(*item));
  return values;
}

}  // namespace gridkiln::spec
