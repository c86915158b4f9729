#include "kernels/filters/no_data.hpp"

#include "kernels/filters/map_pixels.hpp"
#include "kernels/filters/neighbourhood.hpp"

namespace gridkiln::filters {
namespace {

struct Holes {
  PlaneView plane;
  float no_data;
  GK_PORTABLE bool operator()(int x, int y) const {
    const float value = plane(x, y);
    return value == no_data || (is_nan(value) && is_nan(no_data));
  }
};

/// The values with 0 for the holes, their weights, and the holes' weights.
struct Separate {
  Holes is_hole;
  GK_PORTABLE Several<float, 3> operator()(int x, int y) const {
    const bool hole = is_hole(x, y);
    const float value = is_hole.plane(x, y);
    return {{hole ? 0.0F : value, hole ? 0.0F : 1.0F, hole ? 1.0F : 0.0F}};
  }
};

struct Rejoin {
  PlaneView sum;
  PlaneView weight;
  PlaneView hole_weight;
  bool resamples;
  float no_data;
  GK_PORTABLE float operator()(int x, int y) const {
    const float share = weight(x, y);
    const float value = sum(x, y);
    // Away from holes and from a canvas's edge the weights are whole, and dividing would only round.
    const bool is_whole = hole_weight(x, y) == 0 && (!resamples || share > 0.999F);
    return is_whole ? value : share < (resamples ? 0.5F : 1e-30F) ? no_data : value / share;
  }
};

struct Choose {
  Holes is_hole;
  PlaneView in_holes;
  PlaneView elsewhere;
  GK_PORTABLE float operator()(int x, int y) const {
    const float inside = in_holes(x, y);
    const float outside = elsewhere(x, y);
    return is_hole(x, y) ? inside : outside;
  }
};

/// `missing` stands where there is too little weight.
Image weighed_means(Workspace& workspace, Image image, float no_data, const AnyFilter& filter, bool resamples,
                    float missing) {
  const Image before = image;
  for (Plane& plane : image.planes) {
    const std::array<Plane, 3> parts =
        map_pixels_to<3>(workspace, before.size(), Separate{{plane.view, no_data}});
    const Image means =
        filter({.planes = {parts.begin(), parts.end()}, .colours = 3, .placement = before.placement});
    plane = map_pixels(
        workspace, means.size(),
        Rejoin{means.planes[0].view, means.planes[1].view, means.planes[2].view, resamples, missing});
    image.placement = means.placement;
  }
  return image;
}

Image with_holes_of(Workspace& workspace, const Image& before, Image after, float no_data) {
  for (int channel = 0; channel < after.channels(); ++channel) {
    for (int source = 0; source < before.channels(); ++source) {
      const PlaneView& plane = before.planes[source].view;
      if (source == channel || before.channels() != after.channels())
        after.planes[channel] =
            map_pixels(workspace, after.size(), Choose{{plane, no_data}, plane, after.planes[channel].view});
    }
  }
  return after;
}

}  // namespace

Image weigh_around_holes(Workspace& workspace, const Image& image, float no_data, const AnyFilter& filter,
                         bool resamples) {
  Image means = weighed_means(workspace, image, no_data, filter, resamples, no_data);
  return resamples ? means : with_holes_of(workspace, image, std::move(means), no_data);
}

Image keep_holes(Workspace& workspace, const Image& image, float no_data, const AnyFilter& filter,
                 int margin) {
  const auto blur = [&](Image parts) { return box_blur(workspace, std::move(parts), margin, Border::clamp); };
  Image filled = weighed_means(workspace, image, no_data, blur, false, std::nanf(""));
  for (int channel = 0; channel < image.channels(); ++channel) {
    const PlaneView& plane = image.planes[channel].view;
    filled.planes[channel] =
        map_pixels(workspace, image.size(), Choose{{plane, no_data}, filled.planes[channel].view, plane});
  }
  return with_holes_of(workspace, image, filter(std::move(filled)), no_data);
}

}  // namespace gridkiln::filters
