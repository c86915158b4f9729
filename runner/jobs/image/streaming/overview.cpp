#include "runner/jobs/image/streaming/overview.hpp"

#include <algorithm>

namespace gridkiln {

Overview::Overview(const PixelFormat& format)
    : full_size_(format.size),
      step_(divide_up(std::max(format.size.width, format.size.height), 880)),
      picked_(
          with_size(format, {divide_up(format.size.width, step_), divide_up(format.size.height, step_)})) {}

void Overview::add(Rect box, const std::uint8_t* pixels) {
  const std::size_t each = pixel_bytes(picked_.format);
  for (int y = round_up(box.y, step_); y < box.y + box.height; y += step_) {
    const std::uint8_t* const from = pixels + (y - box.y) * each * box.width;
    std::uint8_t* const to = &picked_.bytes[y / step_ * picked_.format.row_bytes()];
    for (int x = round_up(box.x, step_); x < box.x + box.width; x += step_)
      std::copy_n(from + (x - box.x) * each, each, to + x / step_ * each);
  }
}

}  // namespace gridkiln
