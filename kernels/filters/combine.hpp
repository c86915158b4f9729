#pragma once

// Arithmetic between images, pixel by pixel.
#include "kernels/filters/hole.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {

enum class Operation : std::uint8_t { add, subtract, multiply, divide, min, max, difference };

/// Throws FilterError unless `other` has the image's size, and its colours or one.
void require_combinable(const ImageShape& image, const ImageShape& other);

/// A hole in either is a hole in the result, or
/// NaN if the image has no no-data value.
Image combine(Workspace& workspace, Image image, Hole hole, Image other, Hole other_hole,
              Operation operation);

enum class Statistic : std::uint8_t { max, min, mean, sum, median };

/// Any statistic but the median of planes of one size, which come one at a time. Sums are float64, in that
/// order. Holes have no weight, and minima and maxima are in the order of `order_key`.
class PlaneFold {
 public:
  PlaneFold(Workspace& workspace, ImageSize size, Statistic statistic);

  void add(const Plane& plane, Hole hole, float weight = 1);
  /// `zeros` is the weight of planes of 0 that were not added. The result is a hole where all planes had one,
  /// or where `centre` has.
  [[nodiscard]] Plane result(Hole hole, double zeros = 0, const Plane* centre = nullptr) const;

 private:
  Workspace& workspace_;
  ImageSize size_;
  Statistic statistic_;
  Buffer<double> values_;
  Buffer<double> weights_;
};

/// The median of `count` planes, of which `rows(plane, top, height)` gives a band and its hole. Only about
/// `most_bytes` of their samples are held at once. Of an even number it is the mean of the middle two.
using BandSource = std::function<std::pair<Plane, Hole>(int plane, int top, int height)>;
Plane median_of_planes(Workspace& workspace, ImageSize size, int count, const BandSource& rows, Hole hole,
                       std::size_t most_bytes);

}  // namespace gridkiln::filters
