#include "runner/jobs/image/streaming/lazy_flat_field.hpp"

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/combine.hpp"
#include "kernels/filters/flat_field.hpp"
#include "runner/jobs/image/streaming/streamer.hpp"

namespace gridkiln {
namespace {

float mean_response(Streamer& streamer, const LazyImage& flat, const std::optional<LazyImage>& dark) {
  filters::MeanResponse mean;
  for (int colour = 0; colour < std::max(flat.shape.colours, dark ? dark->shape.colours : 1); ++colour) {
    const auto response = [&](TileWork& work, Rect box) {
      const auto colour_of = [&](const LazyImage& frame) {
        const filters::Image part = filters::straight(work.workspace, frame.part(work, box));
        return filters::Image{.planes = {part.planes[colour % part.colours]}};
      };
      if (!dark) return colour_of(flat);
      return filters::combine(work.workspace, colour_of(flat), {}, colour_of(*dark), {},
                              filters::Operation::subtract);
    };
    streamer.for_each_band({{flat.shape.size}, {}, response}, filters::MeanResponse::kRows,
                           [&](filters::Workspace& workspace, const filters::Image& band, int /*top*/) {
                             mean.add(workspace, band.planes[0]);
                           });
  }
  return mean.value();
}

}  // namespace

LazyImage flat_fielded(Streamer& streamer, const LazyImage& image, const LazyImage& flat,
                       const std::optional<LazyImage>& dark) {
  filters::require_frame(image.shape, flat.shape, "flat");
  if (dark) filters::require_frame(image.shape, dark->shape, "dark");
  return {image.shape, image.placement,
          [=, mean = mean_response(streamer, flat, dark)](TileWork& work, Rect box) {
            filters::Image part = image.part(work, box);
            return filters::flat_field(work.workspace, std::move(part), flat.part(work, box),
                                       dark ? std::optional(dark->part(work, box)) : std::nullopt, mean);
          }};
}

}  // namespace gridkiln
