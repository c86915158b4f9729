#pragma once

#include <filesystem>

#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"

namespace gridkiln {

/// A new folder under $TMPDIR, removed with all that it holds.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& purpose)
      : path_(absolute_path("gridkiln-" + purpose + "-" + unique_token(),
                            std::filesystem::absolute(std::filesystem::temp_directory_path()).string())) {
    make_folders(path_);
  }

  /// May find what a crashed process left there.
  ScratchFolder(const ScratchFolder& parent, const std::string& name) : path_(parent.path_ + "/" + name) {
    make_folders(path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace gridkiln
