// Temporary files: giving them their final names, and removing those that are left.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"

namespace gridkiln {
namespace {

constexpr const char* kPendingPrefix = ".pending-";

/// Ends the name of a symbolic link to a temporary on another file system.
constexpr const char* kCopySuffix = ".copy";

std::string temporary_name(const std::string& folder) {
  return folder + "/" + kPendingPrefix + unique_token();
}

bool was_deleted_while_open(const FolderEntry& entry) {
  return entry.name.starts_with(".nfs") || entry.name.starts_with(".fuse_hidden");
}

}  // namespace

PendingFile::PendingFile(const std::string& temporary_folder, const std::string& final_path)
    : PendingFile(File(temporary_name(temporary_folder), File::Mode::create, final_path)) {}

std::optional<PendingFile> PendingFile::link_to(const std::string& existing,
                                                const std::string& temporary_folder,
                                                const std::string& final_path) {
  const std::string temporary = temporary_name(temporary_folder);
  if (link(existing.c_str(), temporary.c_str()) != 0) return std::nullopt;
  return PendingFile(File(temporary, File::Mode::read, final_path));
}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : temporary_(std::exchange(other.temporary_, {})), file_(std::move(other.file_)) {}

PendingFile::~PendingFile() {
  {
    const File closing = std::move(file_);
  }
  if (!temporary_.empty()) try_to_remove(temporary_);
}

void PendingFile::commit() {
  file_.sync();
  commit_synced();
}

void PendingFile::commit_synced() {
  file_.close();
  try {
    rename_file(temporary_, file_.label());
    temporary_.clear();
  } catch (const FileError& error) {
    if (error.code != EXDEV) throw;
    commit_by_copy();
  }
}

void PendingFile::commit_by_copy() const {
  PendingFile copy(parent_of(file_.label()), file_.label());
  const std::string pointer = temporary_ + kCopySuffix;
  std::error_code ignored;  // without the link, a kill leaves one hidden file
  std::filesystem::create_symlink(copy.temporary_, pointer, ignored);
  const File source(temporary_, File::Mode::read, file_.label());
  source.for_each_block(
      [&](std::uint64_t offset, std::string_view block) { copy.file_.write_at(offset, block); });
  copy.file_.sync();
  copy.file_.close();
  rename_file(copy.temporary_, file_.label());
  try_to_remove(pointer);
}

bool PendingFile::commit_if_absent() {
  file_.sync();
  file_.close();
  if (link(temporary_.c_str(), file_.label().c_str()) == 0) return true;
  if (errno == EEXIST || exists(file_.label())) return false;
  commit_synced();  // the file system has no hard links
  return true;
}

void write_atomically(const std::string& path, std::string_view bytes, const std::string& temporary_folder) {
  PendingFile pending(temporary_folder, path);
  pending.file().write_at(0, bytes);
  pending.commit();
}

void remove_temporaries(const std::string& folder) {
  std::exception_ptr failure;
  for (const FolderEntry& entry : list_folder(folder)) {
    if (was_deleted_while_open(entry)) continue;
    const std::string path = folder + "/" + entry.name;
    std::error_code ignored;
    if (entry.name.ends_with(kCopySuffix)) {
      const std::string copy = std::filesystem::read_symlink(path, ignored);
      if (name_of(copy).starts_with(kPendingPrefix)) try_to_remove(copy);
    }
    try {
      // A file server may have put a folder of its own here.
      entry.is_folder ? void(std::filesystem::remove_all(path, ignored)) : remove_file(path);
    } catch (const FileError&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void remove_emptied_folder(const std::string& path) {
  using namespace std::chrono_literals;
  for (auto pause = 1ms; rmdir(path.c_str()) != 0; pause *= 2) {
    const FileError error("remove", path, errno);
    if (error.is_missing()) return;
    const bool may_pass = error.code == ENOTEMPTY || error.code == EEXIST;
    if (!may_pass || pause > 200ms || !std::ranges::all_of(list_folder(path), was_deleted_while_open))
      throw FileError(error);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace gridkiln
