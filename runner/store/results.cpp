#include "runner/store/results.hpp"

#include "runner/base/text/strings.hpp"

namespace gridkiln {

std::string Result::text() const {
  if (const auto* count = std::get_if<std::int64_t>(&value)) return std::to_string(*count);
  return number_text(std::get<double>(value) + 0.0);  // which turns -0 into 0
}

std::vector<std::pair<std::string, std::string>> flattened(const Results& results) {
  std::vector<std::pair<std::string, std::string>> flat;
  for (const ResultGroup& group : results) {
    for (const Result& result : group.values) flat.emplace_back(group.path_of(result), result.text());
  }
  return flat;
}

}  // namespace gridkiln
