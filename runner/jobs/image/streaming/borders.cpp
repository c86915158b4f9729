#include "runner/jobs/image/streaming/borders.hpp"

#include <algorithm>

#include "runner/formats/image/raster.hpp"
#include "runner/jobs/image/tiling.hpp"

namespace gridkiln {
namespace {

/// Neighbours along one side of a part, which read the image in even steps.
struct Stretch {
  int start;  // within the part
  int length;
  int first;  // what it reads first; if it is outside, the nearest pixel
  int step;   // 1, -1 or 0
  bool is_outside;

  [[nodiscard]] int lowest() const { return step < 0 ? first - length + 1 : first; }
  [[nodiscard]] int count() const { return step == 0 ? 1 : length; }
};

std::vector<Stretch> stretches(int from, int length, int side, Border border) {
  if (from >= 0 && from + length <= side) return {{0, length, from, 1, false}};
  std::vector<Stretch> found;
  for (int at = 0; at < length; ++at) {
    const bool is_outside = border_position(from + at, side, border) == kOutside;
    const int position = border_position(from + at, side, is_outside ? Border::clamp : border);
    if (!found.empty() && found.back().is_outside == is_outside) {
      Stretch& last = found.back();
      const int step = position - (last.first + (last.length - 1) * last.step);
      if (last.length == 1 ? std::abs(step) <= 1 : step == last.step) {
        last.step = step;
        ++last.length;
        continue;
      }
    }
    found.push_back({at, 1, position, 0, is_outside});
  }
  return found;
}

filters::Image piece_of(TileWork& work, const LazyImage& image, const Stretch& across, const Stretch& down,
                        const std::vector<float>& colour) {
  filters::Workspace& workspace = work.workspace;
  if (across.is_outside || down.is_outside) {  // a pixel shows which channels there are
    const filters::Image beside = filters::pad(workspace, image.part(work, {across.first, down.first, 1, 1}),
                                               {0, across.length, 0, down.length}, Border::zero, colour);
    return cut_out(workspace, beside, {1, 1, across.length, down.length});
  }
  filters::Image piece = image.part(work, {across.lowest(), down.lowest(), across.count(), down.count()});
  if (across.step < 0) piece = filters::flip(workspace, std::move(piece), filters::Axis::x);
  if (down.step < 0) piece = filters::flip(workspace, std::move(piece), filters::Axis::y);
  if (piece.size() == ImageSize{across.length, down.length}) return piece;
  return filters::pad(workspace, std::move(piece),
                      {0, across.length - across.count(), 0, down.length - down.count()}, Border::clamp);
}

/// The first piece shows which channels `part` has.
void add_piece(filters::Workspace& workspace, filters::Image piece, Pixel corner, ImageSize size,
               filters::Image& part) {
  // On a GPU its samples may still be those of the file.
  if (std::ranges::any_of(piece.planes, [](const filters::Plane& one) { return one.view.cells == nullptr; }))
    piece = filters::crop(workspace, piece, 0, 0, piece.size());
  if (part.planes.empty()) {
    part = piece;
    for (filters::Plane& plane : part.planes) plane = workspace.new_plane(size);
  }
  paste(workspace, piece, part, corner);
}

}  // namespace

filters::Image part_with_border(TileWork& work, const LazyImage& image, Rect box, Border border,
                                const std::vector<float>& colour) {
  const std::vector<Stretch> columns = stretches(box.x, box.width, image.shape.size.width, border);
  const std::vector<Stretch> rows = stretches(box.y, box.height, image.shape.size.height, border);
  if (columns.size() == 1 && rows.size() == 1) return piece_of(work, image, columns[0], rows[0], colour);
  filters::Image part;
  for (const Stretch& down : rows) {
    for (const Stretch& across : columns)
      add_piece(work.workspace, piece_of(work, image, across, down, colour), {across.start, down.start},
                size_of(box), part);
  }
  return part;
}

filters::Image in_steps(TileWork& work, Rect box, ImageSize most,
                        const std::function<filters::Image(TileWork&, Rect)>& piece) {
  const auto even = [](int length, int longest) { return divide_up(length, divide_up(length, longest)); };
  const ImageSize step{even(box.width, most.width), even(box.height, most.height)};
  if (step == size_of(box)) return piece(work, box);
  filters::Image part;
  for (int y = 0; y < box.height; y += step.height) {
    for (int x = 0; x < box.width; x += step.width) {
      const Rect own{box.x + x, box.y + y, std::min(step.width, box.width - x),
                     std::min(step.height, box.height - y)};
      add_piece(work.workspace, work.apart([&] { return piece(work, own); }), {x, y}, size_of(box), part);
    }
  }
  return part;
}

filters::Image cut_out(filters::Workspace& workspace, filters::Image image, Rect box) {
  if (image.size() == size_of(box) || !workspace.stream().is_gpu())
    return part_in_place(std::move(image), box);
  return filters::crop(workspace, std::move(image), box.x, box.y, size_of(box));
}

}  // namespace gridkiln
