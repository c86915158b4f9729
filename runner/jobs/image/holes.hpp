#pragma once

// How stages treat the holes of a page with a no-data value.
#include "kernels/filters/no_data.hpp"
#include "runner/jobs/image/filters/stage.hpp"

namespace gridkiln {

constexpr const char* kFalseHoles =
    "some valid results equal its no-data value, and pass for holes; keep them from it with clamp or linear";

/// With alpha, a no-data value is taken for a value.
inline filters::Hole hole_for(std::optional<float> no_data, bool has_alpha) {
  return no_data && !has_alpha ? filters::Hole{true, *no_data} : filters::Hole{};
}

/// Whether a stage must be kept from an image's holes. Warns if alpha is in the way of that.
bool minds_holes(const Stage& stage, std::optional<float> no_data, bool has_alpha,
                 const std::function<void(const char*)>& warn);

/// `filter` does what `stage` declares. `no_data` is as filters see it.
filters::Image filter_around_holes(filters::Workspace& workspace, const Stage& stage,
                                   const filters::AnyFilter& filter, filters::Image image,
                                   std::optional<float> no_data,
                                   const std::function<void(const char*)>& warn);

/// What Otsu's method and percentiles look at: straight colour, with NaN in the holes.
filters::Image for_levels(filters::Workspace& workspace, filters::Image image, filters::Hole hole);

}  // namespace gridkiln
