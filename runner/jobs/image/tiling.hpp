#pragma once

// On a CPU, a run of window filters goes through a large image a tile at a time, so that what one filter
// hands to the next stays in the cache. The bits are those of the whole image.
#include <span>

#include "runner/jobs/image/filters/stage.hpp"

namespace gridkiln {

/// With its margin. Then the few planes of a chain fit a core's own cache, or nearly.
constexpr ImageSize kTile{512, 288};

bool outgrows_cache(ImageSize size);

/// How many stages from the first on can share tiles.
std::size_t count_tileable(std::span<const Stage* const> stages);

/// Gives a part of the image, with any new memory from the workspace. It is called on several threads at
/// once.
using TileSource = std::function<filters::Image(filters::Workspace&, Rect)>;

/// Shares the image's memory, which must be the host's.
filters::Image part_in_place(filters::Image image, Rect box);

/// Ends at the image's edges, so that each filter's own border holds there.
Rect with_margin_inside(Rect tile, int margin, ImageSize size);

/// Both must have planes of float32.
void paste(filters::Workspace& workspace, const filters::Image& tile, const filters::Image& image,
           Pixel corner);

filters::Image filter_by_tiles(filters::Workspace& workspace, ImageSize size, const TileSource& source,
                               std::span<const Stage* const> stages);

}  // namespace gridkiln
