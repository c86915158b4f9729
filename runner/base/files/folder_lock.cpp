#include "runner/base/files/folder_lock.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include <atomic>

#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"

namespace gridkiln {
namespace {

std::string lock_path(const std::string& folder) { return folder + "/.gridkiln.lock"; }

enum class Answer : std::uint8_t { granted, taken, no_locks };

Answer try_flock(const File& file, bool shared) {
  if (flock(file.descriptor(), (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return Answer::granted;
  return errno == EWOULDBLOCK || errno == EACCES ? Answer::taken : Answer::no_locks;  // SMB says the second
}

void warn_of_no_lock(const FileError& error) {
  static std::atomic_flag has_warned;
  if (!has_warned.test_and_set())
    log::warn("{}; a run on another machine would not wait for this one", error.what());
}

bool still_has_its_name(const File& file) {
  struct stat held{};
  struct stat named{};
  return fstat(file.descriptor(), &held) == 0 && stat(file.path().c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

FolderLock::~FolderLock() {
  if (!on_all_machines_ || (is_shared_ && try_flock(*on_all_machines_, false) == Answer::taken)) return;
  if (still_has_its_name(*on_all_machines_)) try_to_remove(on_all_machines_->path());
}

bool FolderLock::try_lock(bool shared) {
  if (!on_this_machine_) on_this_machine_.emplace(folder_, File::Mode::read);
  if (try_flock(*on_this_machine_, shared) == Answer::taken) return false;
  is_shared_ = shared;
  // The file that was opened may be one that its last holder has removed since.
  constexpr int kMostTries = 8;
  for (int tries = 1; !on_all_machines_; ++tries) {
    try {
      File file(lock_path(folder_), File::Mode::update_or_create);
      const Answer answer = try_flock(file, shared);
      if (answer == Answer::taken) return false;
      if (answer == Answer::no_locks && errno != ESTALE)
        warn_of_no_lock(FileError("lock", file.path(), errno));
      if (still_has_its_name(file) || tries == kMostTries) on_all_machines_ = std::move(file);
    } catch (const FileError& error) {
      if (error.is_shortage()) throw;
      if (error.is_missing() && tries < kMostTries) continue;
      // It may be another user's. If the folder cannot be written at all, the first write will say so.
      if (error.code != EROFS && has_file(folder_)) warn_of_no_lock(error);
      break;
    }
  }
  return true;
}

bool FolderLock::has_file(const std::string& folder) { return exists(lock_path(folder)); }

}  // namespace gridkiln
