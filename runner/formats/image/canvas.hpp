#pragma once

#include <algorithm>
#include <array>

#include "runner/base/system/resources.hpp"
#include "runner/formats/image/raster.hpp"

namespace gridkiln {

/// Composes the frames of an animation, as GIF and PNG say. It starts transparent.
class Canvas {
 public:
  enum class Disposal : std::uint8_t { keep, clear, restore };

  /// `format` has 8 or 16 bits, with alpha as its last channel.
  explicit Canvas(const PixelFormat& format) : now_((require_host_memory(3 * format.bytes()), format)) {}

  /// Disposes of the frame before, and lays this one at `corner`. Unless it `blends`, it replaces what is
  /// there.
  const Raster& add(const Raster& frame, Pixel corner, bool blends, Disposal disposal);

 private:
  /// Those of the last frame that lie on the canvas.
  void for_each_pixel(const auto& visit) {
    for (int y = 0; y < std::min(area_.height, now_.format.size.height - area_.y); ++y) {
      for (int x = 0; x < std::min(area_.width, now_.format.size.width - area_.x); ++x)
        visit(
            x, y,
            &now_.bytes[(area_.y + y) * now_.format.row_bytes() + (area_.x + x) * pixel_bytes(now_.format)]);
    }
  }

  Raster now_;
  std::vector<std::uint8_t> before_;
  Rect area_;
  Disposal disposal_ = Disposal::keep;
};

}  // namespace gridkiln
