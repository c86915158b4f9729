#pragma once

// Filtering an image without alpha in which samples of one value, which may be NaN, are holes.
#include <functional>

#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

using AnyFilter = std::function<Image(Image)>;

struct WithHoles {
  Image image;
  bool has_false_holes = false;  // a valid result has come out as the no-data value
};

/// For a filter that takes weighted means, which then give the holes no weight. If it `resamples`, a result
/// is a hole where more than half of its weight fell on them; otherwise the holes stay where they are.
WithHoles weigh_around_holes(Workspace& workspace, const Image& image, float no_data, const AnyFilter& filter,
                             bool resamples);

/// The two halves of that, for a filter that resamples. Between them each channel is three colours.
Image split_by_holes(Workspace& workspace, const Image& image, float no_data);
WithHoles rejoin_resampled(Workspace& workspace, const Image& means, float no_data);

/// For any other that keeps the size. Within `margin` of a value it sees a hole as the mean of those near it,
/// and elsewhere as NaN. If it changes the number of channels, a hole in one is a hole in all. If it `wraps`,
/// the opposite edge is near too.
WithHoles keep_holes(Workspace& workspace, const Image& image, float no_data, const AnyFilter& filter,
                     int margin, bool wraps);

}  // namespace gridkiln::filters
