#pragma once

// Finds the objects of a mask. A sample is set unless it is 0, NaN or a hole.
#include <optional>

#include "kernels/filters/hole.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::objects {

/// 1 where any of those planes is set, and 0 elsewhere.
filters::Plane mask_of(filters::Workspace& workspace, std::span<const filters::Plane> planes,
                       filters::Hole hole);

/// Throws FilterError for more objects than float32 can count.
void require_countable(std::int64_t objects);

/// In each colour: 0 where unset pixels lead to the image's edge by rows and columns, and 1 elsewhere.
filters::Image fill_holes(filters::Workspace& workspace, filters::Image image);

struct Labelling {
  bool joins_corners = true;
  int min_area = 0;                                // of the objects as they are after any split
  std::optional<int> min_distance = std::nullopt;  // between peaks, if the watershed is to split objects
};

/// What `label` holds at most for a typical mask, beside its input and result.
constexpr int scratch_per_pixel(const Labelling& how) { return how.min_distance ? 28 : 4; }

struct Labels {
  filters::Plane plane;  // the numbers themselves, and 0 for the background
  int count = 0;
};

/// Numbers the objects from 1, in the order in which the rows first meet them. A pixel is set if any of its
/// colours is.
Labels label(filters::Workspace& workspace, filters::Image image, const Labelling& how, filters::Hole hole);

}  // namespace gridkiln::objects
