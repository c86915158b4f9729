// Preloaded into the program by the tests, to harm it at a chosen change to the files under FAULT_ROOT.
//   FAULT_LOG   a file that gets a line for each change: the call, the path, a tab and any former path
//   FAULT_AT    the number of the change, from 1
//   FAULT_KIND  kill: die there, half-way through if it is a write; term: get SIGTERM there and at every
//               later change; or an errno value that it, and every later write, fails with
//   FAULT_SLOW  a folder whose files each take a tenth of a second to read
//   FAULT_STUCK a folder whose files cannot be removed
//   FAULT_NO_LINKS a folder in which no hard links can be made
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <string_view>

#include "tests/support/preload.hpp"

namespace {

bool is_below(const char* variable, std::string_view path) {
  const char* folder = std::getenv(variable);
  return folder != nullptr && path.starts_with(folder);
}

bool is_watched(std::string_view path) { return is_below("FAULT_ROOT", path); }

/// Returns false, with errno set, if the call is to fail.
bool allows(
    const char* call, const std::string& path, bool needs_space, const std::string& former_path = "",
    const std::function<void()>& before_death = [] {}) {
  static std::atomic<long> changes = 0;
  if (!is_watched(path)) return true;
  const long number = ++changes;
  if (const int log = open(setting("FAULT_LOG").c_str(), O_WRONLY | O_APPEND | O_CREAT, 0644); log >= 0) {
    const std::string line = call + (" " + path) + "\t" + former_path + "\n";
    syscall(SYS_write, log, line.data(), line.size());
    close(log);
  }
  const long chosen = std::strtol(setting("FAULT_AT").c_str(), nullptr, 10);
  if (chosen == 0 || number < chosen) return true;
  const std::string kind = setting("FAULT_KIND");
  if (kind == "kill") before_death();
  if (kind == "kill" || kind == "term") return raise(kind == "kill" ? SIGKILL : SIGTERM) == 0;
  errno = std::stoi(kind);
  return !needs_space;
}

ssize_t write_unless_harmed(int descriptor, size_t size, const std::function<ssize_t(size_t)>& write_part) {
  return allows("write", path_of(descriptor), true, "", [&] { write_part(size / 2); }) ? write_part(size)
                                                                                       : -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" {

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  const auto write_part = [&](size_t part) { return syscall(SYS_pwrite64, descriptor, data, part, offset); };
  return write_unless_harmed(descriptor, size, write_part);
}

ssize_t write(int descriptor, const void* data, size_t size) {
  const auto write_part = [&](size_t part) { return syscall(SYS_write, descriptor, data, part); };
  return write_unless_harmed(descriptor, size, write_part);
}

ssize_t pread(int descriptor, void* data, size_t size, off_t offset) {
  if (offset == 0 && is_below("FAULT_SLOW", path_of(descriptor))) usleep(100'000);
  return syscall(SYS_pread64, descriptor, data, size, offset);
}

ssize_t pwrite64(int descriptor, const void* data, size_t size, off64_t offset) {
  return pwrite(descriptor, data, size, offset);
}

// A killed process loses nothing that it wrote, so the tests need not wait for the disk.
int fsync(int descriptor) { return allows("sync", path_of(descriptor), false) ? 0 : -1; }
int syncfs(int descriptor) noexcept { return allows("syncfs", path_of(descriptor), false) ? 0 : -1; }

int rename(const char* from, const char* to) noexcept {
  return allows("rename", to, false, from) ? real(rename, "rename")(from, to) : -1;
}
int link(const char* from, const char* to) noexcept {
  if (is_below("FAULT_NO_LINKS", to)) {
    errno = EPERM;
    return -1;
  }
  return allows("link", to, true, from) ? real(link, "link")(from, to) : -1;
}
int mkdir(const char* path, mode_t mode) noexcept {
  // AddressSanitizer makes the folder for its reports before anything may allocate.
  const bool goes_ahead = !is_watched(path) || allows("mkdir", path, true);
  return goes_ahead ? static_cast<int>(syscall(SYS_mkdirat, AT_FDCWD, path, mode)) : -1;
}
int unlink(const char* path) noexcept {
  if (is_below("FAULT_STUCK", path)) {
    errno = EBUSY;
    return -1;
  }
  return allows("unlink", path, false) ? real(unlink, "unlink")(path) : -1;
}

int unlinkat(int folder, const char* name, int flags) noexcept {
  return allows("unlink", path_of(folder) + "/" + name, false)
             ? real(unlinkat, "unlinkat")(folder, name, flags)
             : -1;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
