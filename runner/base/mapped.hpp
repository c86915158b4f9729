#pragma once

#include <functional>
#include <vector>

namespace gridkiln {

/// What `convert` makes of each item.
auto mapped(const auto& items, const auto& convert) {
  std::vector<std::decay_t<decltype(std::invoke(convert, *items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(convert, item));
  return results;
}

}  // namespace gridkiln
