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
  /// What lies in one of these is stored together.
  static constexpr ImageSize kBlock{512, 128};
  struct Stored {
    int y;
    Run run;
  };

  ImageSize size_;
  PendingFile file_;
  int y_ = 0;
  std::vector<std::vector<Stored>> open_;  // the blocks that row `y_` crosses
  std::vector<std::uint64_t> starts_{0};   // by block, in bytes; and the end of the last
};

}  // namespace gridkiln
