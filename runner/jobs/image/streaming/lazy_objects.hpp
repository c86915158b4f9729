#pragma once

// The objects of a streamed page. Each function makes its passes at once.
#include "kernels/objects/label.hpp"
#include "runner/jobs/image/streaming/lazy_still.hpp"

namespace gridkiln {

struct LazyLabels {
  LazyImage image;
  int count = 0;
};

/// As the filters of these names, for an image with NaN in its holes. There is no watershed.
LazyLabels labelled(Streamer& streamer, const LazyImage& image, const objects::Labelling& how);
LazyImage with_holes_filled(Streamer& streamer, const LazyImage& image);

/// How many rows are measured at a time.
constexpr int kMeasuredRows = 16;

/// Without `labels`, the page is object 1.
objects::Measures measured(Streamer& streamer, const std::optional<LazyLabels>& labels, const LazyKept& of,
                           objects::SampleScale scale);

}  // namespace gridkiln
