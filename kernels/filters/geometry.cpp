#include "kernels/filters/geometry.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"
#include "kernels/filters/placement.hpp"
#include "kernels/filters/size.hpp"
#include "kernels/math/exact.hpp"

namespace gridkiln::filters {
namespace {

struct Inside {
  PlaneView plane;
  Pixel corner;
  GK_PORTABLE float operator()(int x, int y) const { return plane(corner.x + x, corner.y + y); }
};

struct Around {
  PlaneView plane;
  Pixel corner;
  Border border;
  GK_PORTABLE float operator()(int x, int y) const { return plane(corner.x + x, corner.y + y, border); }
};

struct OnBackground {
  PlaneView plane;
  Pixel corner;
  float value;
  GK_PORTABLE float operator()(int x, int y) const {
    x = border_position(corner.x + x, plane.size.width, Border::zero);
    y = border_position(corner.y + y, plane.size.height, Border::zero);
    return x == kOutside || y == kOutside ? value : plane(x, y);
  }
};

struct Reorient {
  PlaneView plane;
  int orientation;
  GK_PORTABLE float operator()(int x, int y) const {
    const Pixel stored = stored_position({x, y}, plane.size, orientation);
    return plane(stored.x, stored.y);
  }
};

Image reorient(Workspace& workspace, Image image, int orientation, const Turn& turn) {
  const ImageSize size = upright_size(image.size(), orientation);
  image.placement = turned(image, turn);
  for (Plane& plane : image.planes) plane = map_pixels(workspace, size, Reorient{plane.view, orientation});
  return image;
}

/// Positions are float64: in float32, those of a large image would be off by a visible part of a pixel.
struct TurnBilinearly {
  PlaneView plane;
  ImageSize size;
  Turn turn;
  Border border;

  GK_PORTABLE static float between(float from, float to, float fraction) {
    return std::fma(fraction, to, std::fma(-fraction, from, from));
  }

  GK_PORTABLE float operator()(int x, int y) const {
    const double across = x - 0.5 * (size.width - 1);
    const double down = y - 0.5 * (size.height - 1);
    const double source_x = turn.xx * across + turn.yx * down + 0.5 * (plane.size.width - 1);
    const double source_y = turn.xy * across + turn.yy * down + 0.5 * (plane.size.height - 1);
    const auto left = static_cast<int>(std::floor(source_x));
    const auto top = static_cast<int>(std::floor(source_y));
    const auto along_row = [&](int row) {
      return between(plane(left, row, border), plane(left + 1, row, border),
                     static_cast<float>(source_x - left));
    };
    return between(along_row(top), along_row(top + 1), static_cast<float>(source_y - top));
  }
};

Turn turn_by(double degrees) {
  const double sine = exact::sin_pi(degrees / 180);
  const double cosine = exact::sin_pi(degrees / 180 + 0.5);
  return {cosine, -sine, sine, cosine};
}

}  // namespace

Image crop(Workspace& workspace, Image image, std::optional<int> x, std::optional<int> y, ImageSize size) {
  const ImageSize spare{image.size().width - size.width, image.size().height - size.height};
  const Pixel corner{x.value_or(larger(spare.width / 2, 0)), y.value_or(larger(spare.height / 2, 0))};
  if (corner.x > spare.width || corner.y > spare.height) {
    throw FilterError(size_text(size) + " pixels from x " + std::to_string(corner.x) + ", y " +
                      std::to_string(corner.y) + " do not fit in the image, which is " +
                      size_text(image.size()));
  }
  image.placement = reframed(image, {corner.x, corner.y, size.width, size.height});
  for (Plane& plane : image.planes) plane = map_pixels(workspace, size, Inside{plane.view, corner});
  return image;
}

ImageSize padded_size(ImageSize size, const Margins& margins) {
  return checked_size(larger<double>(1.0 * size.width + margins.left + margins.right, margins.least.width),
                      larger<double>(1.0 * size.height + margins.top + margins.bottom, margins.least.height),
                      size);
}

Image pad(Workspace& workspace, Image image, const Margins& margins, Border border,
          const std::vector<float>& colour) {
  const ImageSize size = padded_size(image.size(), margins);
  const Pixel corner{(image.size().width + margins.right - margins.left - size.width) / 2,
                     (image.size().height + margins.bottom - margins.top - size.height) / 2};
  if (colour.size() > 1 && std::ssize(colour) != image.colours)
    throw FilterError("value has " + std::to_string(colour.size()) +
                      " numbers, but the image's colours are " + std::to_string(image.colours));
  image.placement = reframed(image, {corner.x, corner.y, size.width, size.height});
  for (int channel = 0; channel < image.channels(); ++channel) {
    const float other = image.has_alpha && channel == image.colours ? 1.0F : 0.0F;
    const PlaneView& plane = image.planes[channel].view;
    image.planes[channel] =
        colour.empty()
            ? map_pixels(workspace, size, Around{plane, corner, border})
            : map_pixels(workspace, size,
                         OnBackground{plane, corner,
                                      channel < image.colours ? colour[channel % colour.size()] : other});
  }
  return image;
}

Image flip(Workspace& workspace, Image image, Axis axis) {
  if (axis == Axis::x) return reorient(workspace, std::move(image), 2, {-1, 0, 0, 1});
  return reorient(workspace, std::move(image), 4, {1, 0, 0, -1});
}

ImageSize rotated_size(ImageSize size, double degrees) {
  return turned_size(size, turn_by(std::fmod(degrees, 360)));
}

Image rotate(Workspace& workspace, Image image, double degrees, Border border) {
  degrees = std::fmod(degrees, 360);
  const Turn turn = turn_by(degrees);
  if (std::fmod(degrees, 90) == 0) {
    constexpr std::array kOrientations{1, 6, 3, 8};
    const int quarters = wrap_around(static_cast<int>(degrees / 90), 4);
    return quarters == 0 ? image : reorient(workspace, std::move(image), kOrientations[quarters], turn);
  }
  const ImageSize size = turned_size(image.size(), turn);
  image.placement = turned(image, turn);
  return filter_weighed(workspace, std::move(image), [&](const Plane& plane) {
    return map_pixels(workspace, size, TurnBilinearly{plane.view, size, turn, border});
  });
}

}  // namespace gridkiln::filters
