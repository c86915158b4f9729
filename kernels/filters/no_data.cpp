#include "kernels/filters/no_data.hpp"

#include "kernels/filters/map_pixels.hpp"
#include "kernels/filters/neighbourhood.hpp"
#include "kernels/filters/tone.hpp"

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

struct FillHoles {
  Holes is_hole;
  float value;
  PlaneView elsewhere;
  GK_PORTABLE float operator()(int x, int y) const {
    const float outside = elsewhere(x, y);
    return is_hole(x, y) ? value : outside;
  }
};

/// `marked` has NaN for its holes.
bool has_false_holes(Workspace& workspace, const Image& marked, float no_data) {
  return count_equal(workspace, marked, no_data) > 0;
}

Rejoin rejoining(const Image& means, int channel, bool resamples, float no_data) {
  const Plane* const own = &means.planes[std::size_t{3} * channel];
  return {own[0].view, own[1].view, own[2].view, resamples, no_data};
}

/// Where there is too little weight, one that `resamples` has a hole, and any other NaN.
WithHoles weighed_means(Workspace& workspace, const Image& image, float no_data, const AnyFilter& filter,
                        bool resamples) {
  WithHoles result{image};
  for (Plane& plane : result.image.planes) {
    const Image means =
        filter(split_by_holes(workspace, {.planes = {plane}, .placement = image.placement}, no_data));
    result.image.placement = means.placement;
    if (resamples) {
      const WithHoles joined = rejoin_resampled(workspace, means, no_data);
      plane = joined.image.planes[0];
      result.has_false_holes |= joined.has_false_holes;
    } else {
      plane = map_pixels(workspace, means.size(), rejoining(means, 0, false, std::nanf("")));
    }
  }
  return result;
}

WithHoles with_holes_of(Workspace& workspace, const Image& before, Image after, float no_data) {
  const auto fill_holes = [&](float value) {
    for (int channel = 0; channel < after.channels(); ++channel) {
      for (int source = 0; source < before.channels(); ++source) {
        if (source == channel || before.channels() != after.channels())
          after.planes[channel] =
              map_pixels(workspace, after.size(),
                         FillHoles{{before.planes[source].view, no_data}, value, after.planes[channel].view});
      }
    }
  };
  fill_holes(std::nanf(""));
  const bool has_false = has_false_holes(workspace, after, no_data);
  fill_holes(no_data);
  return {std::move(after), has_false};
}

}  // namespace

Image split_by_holes(Workspace& workspace, const Image& image, float no_data) {
  Image split{.planes = {}, .colours = 3 * image.channels(), .placement = image.placement};
  for (const Plane& plane : image.planes) {
    const std::array<Plane, 3> parts =
        map_pixels_to<3>(workspace, image.size(), Separate{{plane.view, no_data}});
    split.planes.insert(split.planes.end(), parts.begin(), parts.end());
  }
  return split;
}

WithHoles rejoin_resampled(Workspace& workspace, const Image& means, float no_data) {
  WithHoles result{{.planes = {}, .colours = means.channels() / 3, .placement = means.placement}};
  for (int channel = 0; channel < result.image.colours; ++channel) {
    const auto with = [&](float hole) {
      return map_pixels(workspace, means.size(), rejoining(means, channel, true, hole));
    };
    result.has_false_holes |= has_false_holes(workspace, {.planes = {with(std::nanf(""))}}, no_data);
    result.image.planes.push_back(with(no_data));
  }
  return result;
}

WithHoles weigh_around_holes(Workspace& workspace, const Image& image, float no_data, const AnyFilter& filter,
                             bool resamples) {
  WithHoles means = weighed_means(workspace, image, no_data, filter, resamples);
  return resamples ? means : with_holes_of(workspace, image, std::move(means.image), no_data);
}

WithHoles keep_holes(Workspace& workspace, const Image& image, float no_data, const AnyFilter& filter,
                     int margin, bool wraps) {
  const auto blur = [&](Image parts) {
    return box_blur(workspace, std::move(parts), margin, wraps ? Border::wrap : Border::clamp);
  };
  Image filled = weighed_means(workspace, image, no_data, blur, false).image;
  for (int channel = 0; channel < image.channels(); ++channel) {
    const PlaneView& plane = image.planes[channel].view;
    filled.planes[channel] =
        map_pixels(workspace, image.size(), Choose{{plane, no_data}, filled.planes[channel].view, plane});
  }
  return with_holes_of(workspace, image, filter(std::move(filled)), no_data);
}

}  // namespace gridkiln::filters
