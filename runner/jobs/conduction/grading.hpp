#pragma once

// Graded cells: small beside the sides of shapes, and growing between them.
#include <span>

#include "runner/jobs/simulation/shapes.hpp"

namespace gridkiln {

constexpr int kMostGradedCells = 1'000'000;  // along an axis

struct Grading {
  double min = 0;
  double max = 0;
  double growth = 1;
};

/// Cuts `extent` from `origin` on. Nothing if that takes more than kMostGradedCells.
std::optional<MeshAxis> graded_axis(const Ruler& ruler, int axis, Length origin, Length extent,
                                    const Grading& grading, std::span<const Shape> shapes);

}  // namespace gridkiln
