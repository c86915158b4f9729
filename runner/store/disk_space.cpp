#include "runner/store/disk_space.hpp"

#include <algorithm>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {

void require_disk(const std::string& folder, DiskNeed need) {
  const auto least = static_cast<std::uint64_t>(std::min(need.least, 1e19));
  const std::uint64_t available = free_disk_space(folder);
  if (least <= available) return;
  throw std::runtime_error(
      FileError("write", folder, ENOSPC).what() +
      (fmt::format(": at least {} bytes needed, {} bytes free; record less, or choose another output", least,
                   available)));
}

void warn_if_disk_may_fill(const std::string& job, const std::string& folder, DiskNeed need) {
  const auto available = static_cast<double>(free_disk_space(folder));
  if (need.most <= available) return;
  log::warn("{}: its outputs may take {}, and {} are free for {}; it fails there unless they compress well",
            job, with_prefix(need.most, "B"), with_prefix(available, "B"), display_path(folder));
}

}  // namespace gridkiln
