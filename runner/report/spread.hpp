#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gridkiln::report {

/// At most `most` of the indices below `count`, evenly spaced from the first to the last.
inline std::vector<std::int64_t> spread(std::int64_t count, std::int64_t most) {
  std::vector<std::int64_t> indices(std::min(count, most));
  const std::int64_t gaps = std::max<std::int64_t>(std::ssize(indices) - 1, 1);
  for (std::int64_t at = 0; at < std::ssize(indices); ++at)
    indices[at] = (count - 1) / gaps * at + (count - 1) % gaps * at / gaps;
  return indices;
}

}  // namespace gridkiln::report
