#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runner/base/system/shared_bytes.hpp"

namespace gridkiln {

/// Reads like "cannot write out/room/final.png: No space left on device".
struct FileError : std::runtime_error {
  FileError(std::string_view doing, const std::string& path, int error_number);
  int code;

  /// NFS calls a file stale that another machine has removed or replaced.
  [[nodiscard]] bool is_missing() const;

  /// The process ran out of descriptors or memory, which says nothing about the file.
  [[nodiscard]] bool is_shortage() const;
  [[nodiscard]] bool is_read_only() const;
};

inline std::string_view as_bytes(const void* data, std::size_t size) {
  return {static_cast<const char*>(data), size};
}

/// Knows what the blocks of a file must hold.
class BlockCheck {
 public:
  static constexpr std::size_t kBytes = 8192;
  virtual ~BlockCheck() = default;

  /// Throws if it differs. The last block is short, and those after it are empty.
  virtual void require(std::uint64_t index, std::string_view block) const = 0;
};

/// An open file. Every failure throws FileError.
class File {
 public:
  enum class Mode : std::uint8_t { read, update, create, update_or_create };

  /// Messages speak of `label`, if given, since a temporary name tells the user nothing.
  File(const std::string& path, Mode mode, const std::string& label = "");
  /// For reading a file whose `contents` were read before. It is not opened again.
  File(const std::string& path, SharedBytes contents);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// From now on, whatever is read has passed `check`, which must outlive the file.
  void check_reads(const BlockCheck& check) { check_ = &check; }

  /// Reads less than `size` only at the end of the file.
  std::size_t read_at(std::uint64_t offset, void* data, std::size_t size) const;
  [[nodiscard]] SharedBytes read_all() const;
  /// Visits up to `size` bytes from the start, and returns how many there were. Calls may not nest.
  std::uint64_t for_each_block(const std::function<void(std::uint64_t offset, std::string_view block)>& visit,
                               std::uint64_t size = std::numeric_limits<std::uint64_t>::max()) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  void resize(std::uint64_t size) const;
  void sync() const;

  /// A network file system may report a failed write only now.
  void close();

  /// Sets the disk to work without waiting, so that a later sync is short. A `size` of 0 means to the end.
  void start_sync(std::uint64_t offset = 0, std::uint64_t size = 0) const;

  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] bool is_in_memory() const { return contents_.has_value(); }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& label() const { return label_; }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::size_t read_unchecked(std::uint64_t offset, void* data, std::size_t size) const;

  std::string path_;
  std::string label_;
  int descriptor_;
  const BlockCheck* check_ = nullptr;
  std::optional<SharedBytes> contents_;
};

/// A file under a temporary name, removed unless it is given its final one, which may be on another file
/// system. Either closes it first.
class PendingFile {
 public:
  PendingFile(const std::string& temporary_folder, const std::string& final_path);
  PendingFile(PendingFile&& other) noexcept;
  PendingFile& operator=(PendingFile&&) = delete;
  ~PendingFile();

  /// One that is a hard link to `existing`, and can only be read. Nothing if no such link can be made.
  static std::optional<PendingFile> link_to(const std::string& existing, const std::string& temporary_folder,
                                            const std::string& final_path);

  [[nodiscard]] const File& file() const { return file_; }

  /// Syncs the bytes, then renames.
  void commit();

  /// The same, but leaves an existing file alone and returns false.
  bool commit_if_absent();

  /// Only renames, for a file that the caller has synced.
  void commit_synced();

 private:
  explicit PendingFile(File file) : temporary_(file.path()), file_(std::move(file)) {}
  void commit_by_copy() const;

  std::string temporary_;
  File file_;
};

/// Removes the files in a folder for temporaries, and the copies that a kill left on other file systems.
/// Passes over those that were deleted while open. Throws the first failure, after it has tried them all.
void remove_temporaries(const std::string& folder);

/// Waits a moment for files that were deleted while open, which NFS and FUSE keep under hidden names.
void remove_emptied_folder(const std::string& path);

/// Differs between calls, processes and machines.
std::string unique_token();

/// Opening a pipe or a device could block for ever. A missing file passes, to fail when it is opened.
void require_ordinary_file(const std::string& path);

/// Also reads pipes. Stops after `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::numeric_limits<std::size_t>::max());

/// Nothing if it is missing, or is removed meanwhile.
std::optional<std::string> read_if_there(const std::string& path);

/// To tell whose a file is. Nothing if it is absent, unreadable, or no ordinary file.
std::optional<std::string> first_bytes(const std::string& path, std::size_t count);

void write_atomically(const std::string& path, std::string_view bytes, const std::string& temporary_folder);
void make_folders(const std::string& path);
void rename_file(const std::string& from, const std::string& to);

/// Makes the renames in a folder survive a power cut.
void sync_folder(const std::string& path);

/// A missing file is no error.
void remove_file(const std::string& path);

/// For a file that does no harm if it stays.
void try_to_remove(const std::string& path);

struct FolderEntry {
  std::string name;
  bool is_folder = false;  // after following links
  bool is_broken_link = false;
  bool operator<(const FolderEntry& other) const { return name < other.name; }
};

/// Sorted; empty for a missing folder.
std::vector<FolderEntry> list_folder(const std::string& path);

/// Of the file system that `path` is on, or would be.
std::uint64_t free_disk_space(std::string path);

}  // namespace gridkiln
