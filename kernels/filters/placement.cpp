#include "kernels/filters/placement.hpp"

namespace gridkiln::filters {
namespace {

/// OpenEXR holds no coordinate beyond this.
int coordinate(double value) {
  if (std::fabs(value) >= 1 << 30) throw FilterError("the data or display window would lie too far out");
  return static_cast<int>(std::floor(value + 0.5));
}

/// Rounding in the sine and cosine must not add a pixel.
double turned_side(ImageSize size, double by_width, double by_height) {
  return larger(std::ceil(std::fabs(by_width) * size.width + std::fabs(by_height) * size.height - 1e-6), 1.0);
}

}  // namespace

ImageSize checked_size(double width, double height, ImageSize before) {
  const int longest = larger(kLongestNewSide, larger(before.width, before.height));
  if (larger(width, height) > longest) {
    throw FilterError("the result would have a side of " +
                      std::to_string(static_cast<std::int64_t>(larger(width, height))) +
                      " pixels; the most is " + std::to_string(longest));
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

ImageSize turned_size(ImageSize size, const Turn& turn) {
  return checked_size(turned_side(size, turn.xx, turn.xy), turned_side(size, turn.yx, turn.yy), size);
}

Placement reframed(const Image& image, const Rect& box) {
  const auto& [origin, display, to_source] = image.placement;
  const Affine shifted = to_source * Affine{.x = 1.0 * box.x, .y = 1.0 * box.y};
  if (origin.x == display.x && origin.y == display.y &&
      ImageSize{display.width, display.height} == image.size()) {
    return {origin, {origin.x, origin.y, box.width, box.height}, shifted};
  }
  return {{coordinate(1.0 * origin.x + box.x), coordinate(1.0 * origin.y + box.y)}, display, shifted};
}

Placement rescaled(const Image& image, ImageSize size) {
  const auto& [origin, display, to_source] = image.placement;
  const auto across = [&](double x) { return coordinate(x * size.width / image.size().width); };
  const auto down = [&](double y) { return coordinate(y * size.height / image.size().height); };
  return {
      {across(origin.x), down(origin.y)},
      {across(display.x), down(display.y), larger(across(display.width), 1), larger(down(display.height), 1)},
      to_source *
          Affine{.xx = 1.0 * image.size().width / size.width, .yy = 1.0 * image.size().height / size.height}};
}

Placement turned(const Image& image, const Turn& turn) {
  const auto& [origin, display, to_source] = image.placement;
  const ImageSize size = turned_size(image.size(), turn);
  const Rect frame{display.x, display.y,
                   coordinate(turned_side({display.width, display.height}, turn.xx, turn.xy)),
                   coordinate(turned_side({display.width, display.height}, turn.yx, turn.yy))};
  // From the middle of the frame to the middle of the pixels.
  const double x = origin.x + 0.5 * image.size().width - (display.x + 0.5 * display.width);
  const double y = origin.y + 0.5 * image.size().height - (display.y + 0.5 * display.height);
  return {
      {coordinate(frame.x + 0.5 * (frame.width - size.width) + (turn.xx * x + turn.xy * y)),
       coordinate(frame.y + 0.5 * (frame.height - size.height) + (turn.yx * x + turn.yy * y))},
      frame,
      to_source *
          Affine{turn.xx, turn.yx, turn.xy, turn.yy, 0.5 * image.size().width, 0.5 * image.size().height} *
          Affine{.x = -0.5 * size.width, .y = -0.5 * size.height}};
}

}  // namespace gridkiln::filters
