#include "runner/formats/image/canvas.hpp"

namespace gridkiln {

const Raster& Canvas::add(const Raster& frame, Pixel corner, bool blends, Disposal disposal) {
  if (disposal_ == Disposal::restore) now_.bytes = before_;
  if (disposal_ == Disposal::clear)
    for_each_pixel(
        [&](int /*x*/, int /*y*/, std::uint8_t* pixel) { std::fill_n(pixel, pixel_bytes(now_.format), 0); });
  if (disposal == Disposal::restore) before_ = now_.bytes;
  disposal_ = disposal;
  area_ = {corner.x, corner.y, frame.format.size.width, frame.format.size.height};
  const SampleType type = now_.format.type;
  const int alpha = now_.format.colours;
  for_each_pixel([&](int x, int y, std::uint8_t* under) {
    const std::uint8_t* over = &frame.bytes[y * frame.format.row_bytes() + x * pixel_bytes(now_.format)];
    const double cover = blends ? sample_value(over, type, alpha) : 1;
    if (cover == 1) std::copy_n(over, pixel_bytes(now_.format), under);
    if (cover == 0 || cover == 1) return;
    const double shown = (1 - cover) * sample_value(under, type, alpha);
    std::array<double, 4> mixed{};
    for (int colour = 0; colour < alpha; ++colour)
      mixed[colour] = (cover * sample_value(over, type, colour) + shown * sample_value(under, type, colour)) /
                      (cover + shown);
    mixed[alpha] = cover + shown;
    store_samples(std::span(mixed).first(alpha + 1), type, under);
  });
  return now_;
}

}  // namespace gridkiln
