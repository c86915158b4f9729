#include "runner/base/files/file_stamp.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>

namespace gridkiln {
namespace {

std::string time_text(statx_timestamp time) {
  const std::string nanoseconds = std::to_string(time.tv_nsec);
  return std::to_string(time.tv_sec) + "." +
         std::string(9 - std::min<std::size_t>(9, nanoseconds.size()), '0') + nanoseconds;
}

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
  return {std::to_string(status.stx_size) + " " + std::to_string(status.stx_ino) + " " +
              time_text(status.stx_mtime) + " " + time_text(status.stx_ctime),
          is_settled(status.stx_ctime)};
}

std::string without_change_time(const std::string& stamp) { return stamp.substr(0, stamp.rfind(' ')); }

bool has_stamp(const std::string& path, const std::string& stamp) {
  if (stamp.empty()) return false;
  const std::string now = stamp_of(path).text;
  return now == stamp || without_change_time(now) == stamp;
}

}  // namespace gridkiln
