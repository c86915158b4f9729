#pragma once

#include <array>
#include <deque>

#include "runner/base/files/files.hpp"

namespace gridkiln {

/// A PNG file's bytes. The pixels' chunks of a still picture that is too large to hold stay on disk.
class PngFile {
 public:
  explicit PngFile(File file) : file_(std::move(file)), held_(read()) {}

  /// The file without those.
  [[nodiscard]] std::string_view held() const { return held_; }
  [[nodiscard]] bool is_held_whole() const { return is_held_whole_; }

  /// The next bytes of the chunks on disk, which last until the next call; none at their end.
  std::string_view next_piece();

 private:
  SharedBytes read();
  [[nodiscard]] std::string bytes_at(std::uint64_t offset, std::size_t count) const;

  File file_;
  bool is_held_whole_ = true;
  std::deque<std::array<std::uint64_t, 2>> on_disk_;  // where each run of chunks starts and ends
  std::string piece_;
  SharedBytes held_;  // last, since reading it sets the others
};

}  // namespace gridkiln
