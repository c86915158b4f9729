#include "runner/jobs/image/holes.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/combine.hpp"

namespace gridkiln {

bool minds_holes(const Stage& stage, std::optional<float> no_data, bool has_alpha,
                 const std::function<void(const char*)>& warn) {
  const bool has_holes = no_data && (stage.samples == Samples::averaged ||
                                     (stage.samples < Samples::averaged && stage.scope != Scope::moved));
  if (has_holes && has_alpha) warn("it has alpha, so filters take its no-data value for a value");
  return has_holes && !has_alpha;
}

filters::Image filter_around_holes(filters::Workspace& workspace, const Stage& stage,
                                   const filters::AnyFilter& filter, filters::Image image,
                                   std::optional<float> no_data,
                                   const std::function<void(const char*)>& warn) {
  if (!no_data || !minds_holes(stage, no_data, image.has_alpha, warn)) return filter(std::move(image));
  const bool resamples = stage.scope == Scope::moved;
  filters::WithHoles result =
      stage.samples == Samples::averaged
          ? filters::weigh_around_holes(workspace, image, *no_data, filter, resamples)
          : filters::keep_holes(workspace, image, *no_data, filter, stage.margin, stage.wraps);
  if (result.has_false_holes) warn(kFalseHoles);
  return std::move(result.image);
}

filters::Image for_levels(filters::Workspace& workspace, filters::Image image, filters::Hole hole) {
  image = filters::straight(workspace, std::move(image));
  return hole.exists ? filters::combine(workspace, image, {}, image, hole, filters::Operation::max) : image;
}

}  // namespace gridkiln
