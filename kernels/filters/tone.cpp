// Filters that take each sample on its own.
#include "kernels/filters/tone.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/map_pixels.hpp"
#include "kernels/math/exact.hpp"

namespace gridkiln::filters {
namespace {

template <class Curve>
struct OnPlane {
  PlaneView plane;
  Curve curve;
  GK_PORTABLE float operator()(int x, int y) const { return curve(plane(x, y)); }
};

template <class Curve>
Image apply_curve(Workspace& workspace, Image image, Curve curve) {
  return filter_colours(workspace, std::move(image), [&](const Plane& plane) {
    return map_pixels(workspace, plane.view.size, OnPlane<Curve>{plane.view, curve});
  });
}

struct Line {
  float gain;
  float offset;
  GK_PORTABLE float operator()(float value) const { return std::fma(gain, value, offset); }
};

struct Power {
  double power;
  GK_PORTABLE float operator()(float value) const {
    const auto size = static_cast<float>(exact::pow(std::fabs(value), power));
    return value != 0 && is_finite(value) ? std::copysign(size, value) : value;
  }
};

struct Limits {
  float min;
  float max;
  GK_PORTABLE float operator()(float value) const {
    const std::int32_t key = smaller(larger(order_key(value), order_key(min)), order_key(max));
    return is_nan(value) ? value : from_order_key(key);
  }
};

struct DecodeSrgb {
  GK_PORTABLE float operator()(float value) const {
    const auto curved = static_cast<float>(exact::pow((value + 0.055) * (1 / 1.055), 2.4));
    return value > 0.04045F && is_finite(value) ? curved : value / 12.92F;
  }
};

struct EncodeSrgb {
  GK_PORTABLE float operator()(float value) const {
    const auto curved = static_cast<float>(1.055 * exact::pow(value, 1 / 2.4) - 0.055);
    return value > 0.0031308F && is_finite(value) ? curved : value * 12.92F;
  }
};

struct Mend {
  PlaneView plane;
  PlaneView alpha;
  bool is_premultiplied;
  float replacement;
  GK_PORTABLE float operator()(int x, int y) const {
    const float value = plane(x, y);
    const float weight = alpha(x, y);
    return is_finite(value) ? value : replacement * (is_premultiplied ? weight : 1.0F);
  }
};

}  // namespace

Image linear(Workspace& workspace, Image image, float gain, float offset) {
  return apply_curve(workspace, std::move(image), Line{gain, offset});
}

Image gamma(Workspace& workspace, Image image, double value) {
  return apply_curve(workspace, std::move(image), Power{1 / value});
}

Image clamp(Workspace& workspace, Image image, float min, float max) {
  return apply_curve(workspace, std::move(image), Limits{min, max});
}

Image srgb_to_linear(Workspace& workspace, Image image) {
  return apply_curve(workspace, std::move(image), DecodeSrgb{});
}

Image linear_to_srgb(Workspace& workspace, Image image) {
  return apply_curve(workspace, std::move(image), EncodeSrgb{});
}

Image replace_nonfinite(Workspace& workspace, Image image, float value) {
  if (image.has_alpha) {
    image.planes[image.colours] =
        map_pixels(workspace, image.size(), Mend{image.alpha(), image.alpha(), false, Limits{0, 1}(value)});
  }
  const bool is_weighed = image.has_alpha && image.is_premultiplied;
  for (int colour = 0; colour < image.colours; ++colour) {
    const PlaneView& plane = image.planes[colour].view;
    image.planes[colour] =
        map_pixels(workspace, plane.size, Mend{plane, is_weighed ? image.alpha() : plane, is_weighed, value});
  }
  return image;
}

}  // namespace gridkiln::filters
