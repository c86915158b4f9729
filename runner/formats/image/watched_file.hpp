#pragma once

#include "runner/base/files/file_stamp.hpp"
#include "runner/base/files/files.hpp"

namespace gridkiln {

struct FileChanged : std::runtime_error {
  FileChanged() : std::runtime_error("it changed while it was read; run again once it is written") {}
};

/// An input is hashed and then decoded, and its digest must be true of what was decoded. A writer's memory
/// map can change a file and leave its times alone. So a file is read just once; or, if it is too large to
/// hold, each block that is read again is held to what was hashed.
class WatchedFile final : private BlockCheck {
 public:
  explicit WatchedFile(std::string path, std::uint64_t most_held = kMostReusedBytes);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& sha256() const { return sha256_; }
  [[nodiscard]] std::string stamp() const { return stamp_.if_settled(); }
  [[nodiscard]] bool is_held() const { return contents_.has_value(); }

  /// Its reads throw FileChanged.
  [[nodiscard]] File open() const;

  /// Call afterwards too: some decoders open the file by its name.
  void require_unchanged() const;

 private:
  void require(std::uint64_t index, std::string_view block) const override;

  std::string path_;
  FileStamp stamp_;
  std::string sha256_;
  std::optional<SharedBytes> contents_;
  std::vector<std::uint64_t> block_hashes_;
};

}  // namespace gridkiln
