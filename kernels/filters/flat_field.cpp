#include "kernels/filters/flat_field.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

struct Frames {
  PlaneView flat;
  PlaneView dark;  // any plane, if there is none
  bool has_dark;
  [[nodiscard]] GK_PORTABLE float black(int x, int y) const {
    const float value = dark(x, y);
    return has_dark ? value : 0.0F;
  }
  [[nodiscard]] GK_PORTABLE float response(int x, int y) const { return flat(x, y) - black(x, y); }
};

struct Total {
  double sum = 0;
  double count = 0;
};

/// The order of the whole sum is fixed: down each column of a band, then along the bands.
struct SumColumnOfBand {
  static constexpr int kRows = MeanResponse::kRows;
  Frames frames;
  GK_PORTABLE Total operator()(int x, int band) const {
    Total total;
    for (int y = band * kRows; y < smaller((band + 1) * kRows, frames.flat.size.height); ++y) {
      const float response = frames.response(x, y);
      total.sum += is_finite(response) ? response : 0.0F;
      total.count += is_finite(response) ? 1 : 0;
    }
    return total;
  }
};

struct StoreTotal {
  Total* totals;
  std::int64_t width;
  GK_PORTABLE void operator()(int x, int band, Total total) const { totals[band * width + x] = total; }
};

struct Correct {
  PlaneView plane;
  Frames frames;
  float mean;
  GK_PORTABLE float operator()(int x, int y) const {
    return (plane(x, y) - frames.black(x, y)) / frames.response(x, y) * mean;
  }
};

}  // namespace

void require_frame(const ImageShape& image, const ImageShape& frame, const std::string& name) {
  if (frame.size != image.size) {
    throw FilterError("the " + name + " frame is " + size_text(frame.size) + ", but the image is " +
                      size_text(image.size));
  }
  if (frame.colours != 1 && frame.colours != image.colours) {
    throw FilterError("the " + name + " frame has " + std::to_string(frame.colours) +
                      " colours, but the image has " + std::to_string(image.colours));
  }
}

void MeanResponse::add(Workspace& workspace, const Plane& flat, const Plane* dark) {
  const Frames frames{flat.view, dark != nullptr ? dark->view : flat.view, dark != nullptr};
  const ImageSize size{flat.view.size.width, divide_up(flat.view.size.height, kRows)};
  const Buffer<Total> parts = workspace.allocate<Total>(size.pixels());
  for_each_pixel(workspace, size, SumColumnOfBand{frames}, StoreTotal{parts.data(), size.width});
  for (const Total& part : parts.read(parts.size())) {
    sum_ += part.sum;
    count_ += part.count;
  }
}

float MeanResponse::value() const {
  if (sum_ <= 0) throw FilterError("the flat frame is on average no brighter than the dark one");
  return static_cast<float>(sum_ / count_);
}

Image flat_field(Workspace& workspace, Image image, Image flat, const std::optional<Image>& dark,
                 std::optional<float> mean) {
  require_frame(shape_of(image), shape_of(flat), "flat");
  if (dark) require_frame(shape_of(image), shape_of(*dark), "dark");
  flat = straight(workspace, std::move(flat));
  const Image black = dark ? straight(workspace, *dark) : flat;
  MeanResponse response;
  for (int colour = 0; !mean && colour < larger(flat.colours, black.colours); ++colour) {
    response.add(workspace, flat.planes[colour % flat.colours],
                 dark ? &black.planes[colour % black.colours] : nullptr);
  }
  const float gain = mean ? *mean : response.value();
  int colour = 0;
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    const Frames frames{flat.planes[colour % flat.colours].view, black.planes[colour % black.colours].view,
                        dark.has_value()};
    ++colour;
    return map_pixels(workspace, plane.view.size, Correct{plane.view, frames, gain});
  });
}

}  // namespace gridkiln::filters
