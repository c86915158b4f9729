#include "runner/base/files/file_stamp.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>

namespace gridkiln {
namespace {

bool is_settled(statx_timestamp changed) {
  using namespace std::chrono_literals;
  const auto age = std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::seconds(changed.tv_sec) - std::chrono::nanoseconds(changed.tv_nsec);
  // Lustre counts whole seconds and FAT pairs of them; the others go by the kernel's ticks.
  return std::chrono::abs(age) > (changed.tv_nsec == 0 ? 3000ms : 20ms);
}

}  // namespace

FileStamp stamp_of(const std::string& path) {
  struct statx status{};
  const auto ask = [&](int flags) {
    return statx(AT_FDCWD, path.c_str(), flags, STATX_SIZE | STATX_INO | STATX_MTIME | STATX_CTIME,
                 &status) == 0;
  };
  // Before Linux 4.11 the C library stands in for the call, and refuses the flag.
  if (!ask(AT_STATX_FORCE_SYNC) && (errno != EINVAL || !ask(0))) return {};
  return {fmt::format("{} {} {}.{:09} {}.{:09}", status.stx_size, status.stx_ino, status.stx_mtime.tv_sec,
                      status.stx_mtime.tv_nsec, status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec),
          is_settled(status.stx_ctime)};
}

std::string without_change_time(const std::string& stamp) { return stamp.substr(0, stamp.rfind(' ')); }

bool has_stamp(const std::string& path, const std::string& stamp) {
  if (stamp.empty()) return false;
  const std::string now = stamp_of(path).text;
  return now == stamp || without_change_time(now) == stamp;
}

}  // namespace gridkiln
