#include "runner/system/folder_lock.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include "runner/system/paths.hpp"

namespace gridkiln {
namespace {

std::string lock_path(const std::string& folder) { return folder + "/.gridkiln.lock"; }

/// SMB says EACCES for a lock that is taken. Any other failure means that the file system has no locks.
bool try_flock(const File& file, bool shared) {
  return flock(file.descriptor(), (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 ||
         (errno != EWOULDBLOCK && errno != EACCES);
}

bool still_has_its_name(const File& file) {
  struct stat held{};
  struct stat named{};
  return fstat(file.descriptor(), &held) == 0 && stat(file.path().c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

FolderLock::~FolderLock() {
  if (!on_all_machines_ || (is_shared_ && !try_flock(*on_all_machines_, false))) return;
  if (still_has_its_name(*on_all_machines_)) try_to_remove(on_all_machines_->path());
}

bool FolderLock::try_lock(bool shared) {
  if (!on_this_machine_) on_this_machine_.emplace(folder_, File::Mode::read);
  if (!try_flock(*on_this_machine_, shared)) return false;
  is_shared_ = shared;
  // The file that was opened may be one that its last holder has removed since.
  constexpr int kMostTries = 8;
  for (int tries = 0; tries < kMostTries && !on_all_machines_; ++tries) {
    try {
      File file(lock_path(folder_), File::Mode::update_or_create);
      if (!try_flock(file, shared)) return false;
      if (still_has_its_name(file)) on_all_machines_ = std::move(file);
    } catch (const FileError& error) {
      if (!error.is_missing()) break;  // if this run must write, that will fail with the cause
    }
  }
  return true;
}

bool FolderLock::has_file(const std::string& folder) { return exists(lock_path(folder)); }

}  // namespace gridkiln
