#pragma once

#include <string>

namespace gridkiln {

/// In bytes, which may be more than a whole number holds.
struct DiskNeed {
  double least = 0;  // however well the outputs compress
  double most = 0;
};

/// Throws if even the least is not free for `folder`.
void require_disk(const std::string& folder, DiskNeed need);

/// Warns, in the name of `job`, if the most is not.
void warn_if_disk_may_fill(const std::string& job, const std::string& folder, DiskNeed need);

}  // namespace gridkiln
