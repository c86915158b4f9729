#include "kernels/filters/geometry.hpp"

#include <climits>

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

/// Positions are float64: in float32, those of a large image would be off by a visible part of a pixel.
struct TurnedPlaces {
  ImageSize before;
  ImageSize after;
  Turn turn;

  [[nodiscard]] GK_PORTABLE Several<double, 2> source_of(int x, int y) const {
    const double across = x - 0.5 * (after.width - 1);
    const double down = y - 0.5 * (after.height - 1);
    return {{turn.xx * across + turn.yx * down + 0.5 * (before.width - 1),
             turn.xy * across + turn.yy * down + 0.5 * (before.height - 1)}};
  }
};

struct TurnBilinearly {
  PlaneView plane;
  TurnedPlaces places;
  Pixel source_corner;  // where the plane lies in the whole image
  Pixel corner;         // and the result in the turned one
  Border border;

  GK_PORTABLE static float between(float from, float to, float fraction) {
    return std::fma(fraction, to, std::fma(-fraction, from, from));
  }

  GK_PORTABLE float operator()(int x, int y) const {
    const Several<double, 2> source = places.source_of(corner.x + x, corner.y + y);
    const auto left = static_cast<int>(std::floor(source[0]));
    const auto top = static_cast<int>(std::floor(source[1]));
    const int column = left - source_corner.x;
    const auto along_row = [&](int row) {
      return between(plane(column, row, border), plane(column + 1, row, border),
                     static_cast<float>(source[0] - left));
    };
    return between(along_row(top - source_corner.y), along_row(top - source_corner.y + 1),
                   static_cast<float>(source[1] - top));
  }
};

Image turn_bilinearly(Workspace& workspace, Image image, const TurnedPlaces& places, Pixel source_corner,
                      Rect box, Border border) {
  return filter_weighed(workspace, std::move(image), [&](const Plane& plane) {
    return map_pixels(workspace, {box.width, box.height},
                      TurnBilinearly{plane.view, places, source_corner, {box.x, box.y}, border});
  });
}

}  // namespace

Rect crop_box(ImageSize whole, std::optional<int> x, std::optional<int> y, ImageSize size) {
  const ImageSize spare{whole.width - size.width, whole.height - size.height};
  const Pixel corner{x.value_or(larger(spare.width / 2, 0)), y.value_or(larger(spare.height / 2, 0))};
  if (corner.x > spare.width || corner.y > spare.height) {
    throw FilterError(size_text(size) + " pixels from x " + std::to_string(corner.x) + ", y " +
                      std::to_string(corner.y) + " do not fit in the image, which is " + size_text(whole));
  }
  return {corner.x, corner.y, size.width, size.height};
}

Image crop(Workspace& workspace, Image image, std::optional<int> x, std::optional<int> y, ImageSize size) {
  const Rect box = crop_box(image.size(), x, y, size);
  image.placement = reframed(image, box);
  for (Plane& plane : image.planes) plane = map_pixels(workspace, size, Inside{plane.view, {box.x, box.y}});
  return image;
}

Rect padded_frame(ImageSize size, const Margins& margins) {
  const ImageSize padded = checked_size(
      larger<double>(1.0 * size.width + margins.left + margins.right, margins.least.width),
      larger<double>(1.0 * size.height + margins.top + margins.bottom, margins.least.height), size);
  return {(size.width + margins.right - margins.left - padded.width) / 2,
          (size.height + margins.bottom - margins.top - padded.height) / 2, padded.width, padded.height};
}

Image pad(Workspace& workspace, Image image, const Margins& margins, Border border,
          const std::vector<float>& colour) {
  const Rect frame = padded_frame(image.size(), margins);
  const ImageSize size{frame.width, frame.height};
  const Pixel corner{frame.x, frame.y};
  if (colour.size() > 1 && std::ssize(colour) != image.colours)
    throw FilterError("value has " + std::to_string(colour.size()) +
                      " numbers, but the image's colours are " + std::to_string(image.colours));
  image.placement = reframed(image, frame);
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

Reorientation flip_of(Axis axis) {
  return axis == Axis::x ? Reorientation{2, {-1, 0, 0, 1}} : Reorientation{4, {1, 0, 0, -1}};
}

std::optional<Reorientation> right_angle(double degrees) {
  constexpr std::array kOrientations{1, 6, 3, 8};
  if (std::fmod(degrees, 90) != 0) return std::nullopt;
  const int quarters = wrap_around(static_cast<int>(std::fmod(degrees, 360) / 90), 4);
  return Reorientation{kOrientations[quarters], turn_by(degrees)};
}

Image reorient(Workspace& workspace, Image image, const Reorientation& how) {
  if (how.orientation == 1) return image;
  const ImageSize size = upright_size(image.size(), how.orientation);
  image.placement = turned(image, how.turn);
  for (Plane& plane : image.planes)
    plane = map_pixels(workspace, size, Reorient{plane.view, how.orientation});
  return image;
}

Image flip(Workspace& workspace, Image image, Axis axis) {
  return reorient(workspace, std::move(image), flip_of(axis));
}

ImageSize rotated_size(ImageSize size, double degrees) { return turned_size(size, turn_by(degrees)); }

Image rotate(Workspace& workspace, Image image, double degrees, Border border) {
  if (const std::optional<Reorientation> how = right_angle(degrees))
    return reorient(workspace, std::move(image), *how);
  const TurnedPlaces places{image.size(), rotated_size(image.size(), degrees), turn_by(degrees)};
  image.placement = turned(image, places.turn);
  return turn_bilinearly(workspace, std::move(image), places, {},
                         {0, 0, places.after.width, places.after.height}, border);
}

Turn turn_by(double degrees) {
  const double half_turns = std::fmod(degrees, 360) / 180;
  const double sine = exact::sin_pi(half_turns);
  const double cosine = exact::sin_pi(half_turns + 0.5);
  return {cosine, -sine, sine, cosine};
}

Rect source_of_turned(ImageSize before, const Turn& turn, Rect box) {
  const TurnedPlaces places{before, turned_size(before, turn), turn};
  Pixel first{INT_MAX, INT_MAX};
  Pixel last{INT_MIN, INT_MIN};
  // Rounding keeps the order of positions, so the extremes are at the corners.
  for (int corner = 0; corner < 4; ++corner) {
    const Several<double, 2> source =
        places.source_of(box.x + corner % 2 * (box.width - 1), box.y + corner / 2 * (box.height - 1));
    const Pixel at{static_cast<int>(std::floor(source[0])), static_cast<int>(std::floor(source[1]))};
    first = {smaller(first.x, at.x), smaller(first.y, at.y)};
    last = {larger(last.x, at.x + 1), larger(last.y, at.y + 1)};
  }
  return {first.x, first.y, last.x - first.x + 1, last.y - first.y + 1};
}

Image turned_part(Workspace& workspace, Image source, ImageSize before, const Turn& turn, Rect box) {
  const Rect from = source_of_turned(before, turn, box);
  return turn_bilinearly(workspace, std::move(source), {before, turned_size(before, turn), turn},
                         {from.x, from.y}, box, Border::clamp);
}

}  // namespace gridkiln::filters
