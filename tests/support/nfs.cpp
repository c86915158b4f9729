// Preloaded into the program by the tests, to make every file system act as NFS does for a process that has a
// machine to itself: a file that is deleted while open stays under a hidden name until it is closed, a
// folder's lock reaches nobody, and an exclusive lock needs a file that is open for writing.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "tests/support/preload.hpp"

namespace {

bool is_hidden(const std::filesystem::path& path) { return path.filename().string().starts_with(".nfs"); }

bool is_open(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::string whole = std::filesystem::absolute(path, ignored);
  if (whole.empty()) return false;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (std::filesystem::read_symlink(entry, ignored) == whole) return true;
  }
  return false;
}

int hide(const std::filesystem::path& path) {
  static std::atomic<int> count = 0;
  const auto hidden =
      path.parent_path() / (".nfs" + std::to_string(getpid()) + "-" + std::to_string(count++));
  return renameat(AT_FDCWD, path.c_str(), AT_FDCWD, hidden.c_str());
}

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" {

int unlinkat(int folder, const char* name, int flags) noexcept {
  const auto path = std::filesystem::path(folder == AT_FDCWD ? "" : path_of(folder)) / name;
  if (flags != 0 || !is_open(path)) return real(unlinkat, "unlinkat")(folder, name, flags);
  return is_hidden(path) ? fail_with(EBUSY) : hide(path);
}

int unlink(const char* path) noexcept {
  return is_open(path) ? unlinkat(AT_FDCWD, path, 0) : real(unlink, "unlink")(path);
}

int remove(const char* path) noexcept { return is_open(path) ? unlink(path) : real(remove, "remove")(path); }

int close(int descriptor) {
  std::array<char, 4096> path{};  // the sanitizers close files before anything may allocate
  std::array<char, 32> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
  const bool may_be_hidden = readlink(link.data(), path.data(), path.size() - 1) > 0 &&
                             std::string_view(path.data()).find("/.nfs") != std::string_view::npos;
  const auto result = static_cast<int>(syscall(SYS_close, descriptor));
  if (may_be_hidden && !is_open(path.data())) syscall(SYS_unlinkat, AT_FDCWD, path.data(), 0);
  return result;
}

int flock(int descriptor, int operation) noexcept {
  if (std::filesystem::is_directory(path_of(descriptor))) return 0;
  if ((operation & LOCK_EX) != 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
    return fail_with(EBADF);
  return static_cast<int>(syscall(SYS_flock, descriptor, operation));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
