#pragma once

#include <atomic>
#include <future>

#include "runner/base/files/file_stamp.hpp"
#include "runner/base/files/files.hpp"

namespace gridkiln {

struct FileChanged : std::runtime_error {
  FileChanged() : std::runtime_error("it changed while it was read; run again once it is written") {}
};

/// An input's digest must be true of what was decoded. A writer's memory map can change a file and leave its
/// times alone. So a file is read just once; or, if it is too large to hold, it is hashed while it is
/// decoded, and each block is held to what was first read of it.
class WatchedFile final : private BlockCheck {
 public:
  explicit WatchedFile(std::string path, std::uint64_t most_held = kMostReusedBytes);
  WatchedFile(const WatchedFile&) = delete;
  WatchedFile& operator=(const WatchedFile&) = delete;
  ~WatchedFile() override { is_unwanted_ = true; }

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Waits for it. Empty if a signal has asked for a stop before a large file was through.
  [[nodiscard]] const std::string& sha256() const { return sha256_.get(); }
  [[nodiscard]] std::string stamp() const { return stamp_.if_settled(); }
  [[nodiscard]] bool is_held() const { return contents_.has_value(); }

  /// Its reads throw FileChanged.
  [[nodiscard]] File open() const;

  /// Call afterwards too: some decoders open the file by its name.
  void require_unchanged() const;

 private:
  void require(std::uint64_t index, std::string_view block) const override;

  [[nodiscard]] std::string hash_and_check(const File& file) const;

  std::string path_;
  FileStamp stamp_;
  std::uint64_t size_ = 0;
  std::optional<SharedBytes> contents_;
  mutable std::vector<std::atomic<std::uint64_t>> block_hashes_;  // 0 until a block is read
  std::atomic<bool> is_unwanted_ = false;
  std::shared_future<std::string> sha256_;  // last, since its thread uses the rest
};

}  // namespace gridkiln
