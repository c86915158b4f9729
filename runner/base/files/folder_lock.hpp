#pragma once

#include <optional>

#include "runner/base/files/files.hpp"

namespace gridkiln {

/// Keeps runs apart, on one machine or many. NFS and Lustre pass on only the locks of regular files that are
/// open for writing, so the folder has such a file while it is held. The folder itself is locked too: that
/// needs no write, and it is the lock that version 0.1.0 takes.
class FolderLock {
 public:
  explicit FolderLock(std::string folder) : folder_(std::move(folder)) {}
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  /// The last holder removes the file.
  ~FolderLock();

  /// False if another run has it. A file system that has no locks, or is read-only, grants it.
  bool try_lock(bool shared);

  /// Whether a run holds the folder, or was killed while it did.
  [[nodiscard]] static bool has_file(const std::string& folder);

 private:
  std::string folder_;
  std::optional<File> on_this_machine_;
  std::optional<File> on_all_machines_;
  bool is_shared_ = false;
};

}  // namespace gridkiln
