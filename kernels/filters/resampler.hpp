#pragma once

// The steps of a resize, for an image that is not held whole. Each gives the bits that `resize` would.
#include "kernels/filters/geometry.hpp"

namespace gridkiln::filters {

/// Neighbouring rows or columns.
struct Interval {
  int first = 0;
  int count = 0;
};

struct AxisWeights;

/// Resamples along one axis, in any intervals of outputs. It takes every channel as it is, so colour must be
/// premultiplied. Several threads may use it at once.
class Resampler {
 public:
  /// Of `from` inputs, the `length` from `start` on become `to` outputs.
  Resampler(int from, int to, double start, double length, Resampling resampling);

  [[nodiscard]] Interval inputs_of(Interval outputs) const;
  /// The most inputs of one output.
  [[nodiscard]] int longest() const;

  /// `columns` are the inputs of those outputs.
  [[nodiscard]] Image across(Workspace& workspace, Image columns, Interval outputs) const;
  /// Asks for their inputs from the top, up to `most_rows` at a time, and keeps only the sums.
  [[nodiscard]] Image down(Workspace& workspace, const std::function<Image(Interval)>& rows, int most_rows,
                           Interval outputs) const;

 private:
  std::shared_ptr<const AxisWeights> weights_;
};

/// The order of the two directions decides the rounding. Going across is the slower one, so it gets the fewer
/// rows.
inline bool goes_down_first(ImageSize from, ImageSize to) { return to.height < from.height; }

/// What `resize_part` makes of the image's placement.
Placement resized_placement(const Image& image, const Part& part, ImageSize to);

/// What `nearest` picks for some of `to` outputs, in ascending order.
std::vector<int> nearest_inputs(int from, int to, Interval outputs);
Image pick(Workspace& workspace, Image image, const std::vector<int>& columns, const std::vector<int>& rows);

}  // namespace gridkiln::filters
