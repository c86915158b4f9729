#pragma once

// Each level of a pyramid has half the sides of the one before, rounded up.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

/// Below the full one, down to the first that fits a tile.
int count_smaller_levels(ImageSize size, int tile_side);

/// A level is made while the one above it is written, and waits for its own turn in a scratch file.
class NextLevel {
 public:
  NextLevel(const OutputPage& above, const WriterSetup& setup);

  /// Takes the rows of the level above, in order, and an even number of them but for the last.
  void add_rows(const std::uint8_t* pixels, int count);

  [[nodiscard]] const OutputPage& page() const { return page_; }
  /// A RowSource, once it has had all of those.
  const std::uint8_t* rows(int top, int count);

 private:
  void halve(const std::uint8_t* upper, const std::uint8_t* lower, std::uint8_t* row) const;
  void halve_by_weights(const std::uint8_t* upper, const std::uint8_t* lower, std::uint8_t* row) const;

  PixelFormat above_;
  OutputPage page_;
  PendingFile scratch_;
  std::uint64_t size_ = 0;
  std::vector<std::uint8_t> rows_;
};

}  // namespace gridkiln
