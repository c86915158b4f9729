#pragma once

#include "runner/report/picture.hpp"

namespace gridkiln {

/// Every so many pixels of a page that passes by in parts: enough for a preview.
class Overview {
 public:
  explicit Overview(const PixelFormat& format);

  /// Several threads may add parts that do not overlap.
  void add(Rect box, const std::uint8_t* pixels);
  [[nodiscard]] report::PixelView view(int orientation = 1) const {
    return {picked_.format, picked_.bytes.data(), orientation, full_size_};
  }

 private:
  ImageSize full_size_;
  int step_;
  Raster picked_;
};

}  // namespace gridkiln
