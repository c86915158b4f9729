#pragma once

#include <span>
#include <vector>

#include "kernels/filters/size.hpp"
#include "runner/base/files/files.hpp"

namespace gridkiln {

/// Numbered runs of a page's pixels, in a scratch file. They go in by rows from the top, and come out for any
/// part.
class RunSpool {
 public:
  struct Run {
    int left;
    int right;  // beyond its last pixel
    int number;
  };

  RunSpool(ImageSize size, const std::string& scratch_folder);

  void add_row(std::span<const Run> runs);

  /// Once all rows are in, and from any threads. Sets the pixels of each run within `box` to the value of its
  /// number. `cells` are that box's, in dense rows.
  void paint(Rect box, std::span<const int> values, float* cells) const;

 private:
  /// What lies in one of these is stored together. A row of them ends early once it has so many runs, since
  /// those wait in memory.
  static constexpr ImageSize kBlock{512, 128};
  static constexpr std::size_t kMostOpenRuns = 1 << 16;
  struct Stored {
    int y;
    Run run;
  };

  ImageSize size_;
  PendingFile file_;
  int y_ = 0;
  std::vector<std::vector<Stored>> open_;  // the blocks that row `y_` crosses
  std::size_t open_runs_ = 0;
  std::vector<int> tops_{0};              // by row of blocks; and the end of the last
  std::vector<std::uint64_t> starts_{0};  // by block, in bytes; and the end of the last
};

}  // namespace gridkiln
