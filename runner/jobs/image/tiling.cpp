#include "runner/jobs/image/tiling.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"

namespace gridkiln {
namespace {

/// Each tile filters its margin again.
constexpr int kWidestMargin = 32;

filters::Image filtered_tile(const TileSource& source, std::span<const Stage* const> stages, Rect tile,
                             Rect box) {
  thread_local filters::Workspace workspace{Device{}};
  StageContext context{workspace, nullptr};
  filters::Image image = source(workspace, box);
  for (const Stage* stage : stages)
    naming_errors(stage->name, [&] { image = stage->apply(context, std::move(image)); });
  workspace.settle();
  return part_in_place(std::move(image), {tile.x - box.x, tile.y - box.y, tile.width, tile.height});
}

}  // namespace

bool outgrows_cache(ImageSize size) { return size.pixels() > 6 * kTile.pixels(); }

std::size_t count_tileable(std::span<const Stage* const> stages) {
  std::size_t count = 0;
  for (int margin = 0; count < stages.size(); ++count) {
    const Stage& stage = *stages[count];
    margin += stage.margin;
    if (stage.scope != Scope::window || stage.wraps || margin > kWidestMargin) break;
  }
  return count;
}

filters::Image part_in_place(filters::Image image, Rect box) {
  for (filters::Plane& plane : image.planes) {
    plane.view.cells += box.y * plane.view.pitch + box.x;
    plane.view.size = size_of(box);
  }
  return image;
}

Rect with_margin_inside(Rect tile, int margin, ImageSize size) {
  const int x = std::max(tile.x - margin, 0);
  const int y = std::max(tile.y - margin, 0);
  return {x, y, std::min(tile.x + tile.width + margin, size.width) - x,
          std::min(tile.y + tile.height + margin, size.height) - y};
}

void paste(filters::Workspace& workspace, const filters::Image& tile, const filters::Image& image,
           Pixel corner) {
  for (int channel = 0; channel < tile.channels(); ++channel) {
    const filters::PlaneView& from = tile.planes[channel].view;
    const filters::PlaneView& to = image.planes[channel].view;
    workspace.stream().copy_rows(to.cells + corner.y * to.pitch + corner.x, to.pitch * sizeof(float),
                                 from.cells, from.pitch * sizeof(float), from.size.width * sizeof(float),
                                 from.size.height);
  }
}

filters::Image filter_by_tiles(filters::Workspace& workspace, ImageSize size, const TileSource& source,
                               std::span<const Stage* const> stages) {
  int margin = 0;
  for (const Stage* stage : stages) margin += stage->margin;
  const ImageSize step{kTile.width - 2 * margin, kTile.height - 2 * margin};
  const int across = divide_up(size.width, step.width);
  filters::Image result;
  const auto filter = [&](int number) {
    const int x = number % across * step.width;
    const int y = number / across * step.height;
    const Rect tile{x, y, std::min(step.width, size.width - x), std::min(step.height, size.height - y)};
    const filters::Image part = filtered_tile(source, stages, tile, with_margin_inside(tile, margin, size));
    if (number == 0) {  // it shows which channels the result has
      result = part;
      for (filters::Plane& plane : result.planes) plane = workspace.new_plane(size);
    }
    const Solitude solitude;
    paste(workspace, part, result, {x, y});
  };
  filter(0);
  parallel_for(across * divide_up(size.height, step.height) - 1,
               [&](std::int64_t index) { filter(static_cast<int>(index) + 1); });
  return result;
}

}  // namespace gridkiln
