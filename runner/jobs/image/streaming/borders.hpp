#pragma once

#include "runner/jobs/image/streaming/lazy_image.hpp"

namespace gridkiln {

/// A part that may lie outside the image, by any distance. Where the border is zero, a `colour` takes its
/// place as in `pad`.
filters::Image part_with_border(TileWork& work, const LazyImage& image, Rect box, Border border,
                                const std::vector<float>& colour);

/// A part, put together from pieces of up to `most`, each of which is made `apart`.
filters::Image in_steps(TileWork& work, Rect box, ImageSize most,
                        const std::function<filters::Image(TileWork&, Rect)>& piece);

/// On the CPU it shares the image's memory.
filters::Image cut_out(filters::Workspace& workspace, filters::Image image, Rect box);

}  // namespace gridkiln
