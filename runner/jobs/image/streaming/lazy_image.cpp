#include "runner/jobs/image/streaming/lazy_image.hpp"

#include <cmath>

#include "kernels/filters/placement.hpp"
#include "kernels/math/exact.hpp"
#include "runner/formats/image/raster.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/streaming/borders.hpp"
#include "runner/jobs/image/tiling.hpp"

namespace gridkiln {
namespace {

using filters::Image;
using filters::Workspace;

/// All that the functions of placement look at.
Image without_samples(const LazyImage& image) {
  return {.planes = {{{}, {image.shape.size}}}, .placement = image.placement};
}

/// Where a box of the upright image is stored.
Rect stored_box(Rect box, ImageSize stored, int orientation) {
  const Pixel first = stored_position({box.x, box.y}, stored, orientation);
  const Pixel last = stored_position({box.x + box.width - 1, box.y + box.height - 1}, stored, orientation);
  return {std::min(first.x, last.x), std::min(first.y, last.y), std::abs(last.x - first.x) + 1,
          std::abs(last.y - first.y) + 1};
}

/// The caller must wait for the stream before it lets go of them.
Buffer<std::byte> dense_part(TileWork& work, const LazyPixels& pixels, Rect box) {
  const PixelFormat format = with_size(pixels.format, size_of(box));
  Buffer<std::byte> dense = work.workspace.allocate_host(format.bytes());
  pixels.read(work, box, reinterpret_cast<std::uint8_t*>(dense.data()), format.row_bytes());
  return dense;
}

void scatter_rows(const Buffer<std::byte>& dense, const PixelFormat& format, std::uint8_t* to,
                  std::size_t pitch) {
  const auto* const from = reinterpret_cast<const std::uint8_t*>(dense.data());
  for (int y = 0; y < format.size.height; ++y)
    std::copy_n(from + y * format.row_bytes(), format.row_bytes(), to + y * pitch);
}

/// `move` does to a part what `orientation` and `turn` both describe.
LazyImage reoriented(const LazyImage& image, int orientation, const filters::Turn& turn,
                     const std::function<Image(Workspace&, Image)>& move) {
  LazyImage result{image.shape, filters::turned(without_samples(image), turn), [=](TileWork& work, Rect box) {
                     return move(work.workspace,
                                 image.part(work, stored_box(box, image.shape.size, orientation)));
                   }};
  result.shape.size = upright_size(image.shape.size, orientation);
  return result;
}

LazyImage reframed(const LazyImage& image, Rect frame, Border border, const std::vector<float>& colour) {
  LazyImage result{
      image.shape, filters::reframed(without_samples(image), frame), [=](TileWork& work, Rect box) {
        return part_with_border(work, image, {frame.x + box.x, frame.y + box.y, box.width, box.height},
                                border, colour);
      }};
  result.shape.size = size_of(frame);
  return result;
}

/// With a border that wraps, it sticks out of the image, unless it takes a whole side.
Rect with_wrapping_margin(Rect box, int margin, ImageSize size) {
  const bool is_whole_width = box.width + 2 * margin >= size.width;
  const bool is_whole_height = box.height + 2 * margin >= size.height;
  return {is_whole_width ? 0 : box.x - margin, is_whole_height ? 0 : box.y - margin,
          is_whole_width ? size.width : box.width + 2 * margin,
          is_whole_height ? size.height : box.height + 2 * margin};
}

}  // namespace

LazyImage as_image(const LazyPixels& pixels, int bits, const filters::Placement& placement) {
  const PixelFormat& format = pixels.format;
  return {{format.size, format.channels, format.colours, format.has_alpha},
          placement,
          [=](TileWork& work, Rect box) {
            const Buffer<std::byte> dense = dense_part(work, pixels, box);
            Image part =
                upload_stored(work.workspace, with_size(pixels.format, size_of(box)), bits, dense.data());
            work.workspace.stream().wait();
            return part;
          }};
}

LazyPixels as_pixels(const LazyImage& image, const PixelFormat& format,
                     std::function<Buffer<std::byte>(Workspace&, Image)> store) {
  return {format,
          [=, store = std::move(store)](TileWork& work, Rect box, std::uint8_t* to, std::size_t pitch) {
            scatter_rows(store(work.workspace, image.part(work, box)), with_size(format, size_of(box)), to,
                         pitch);
          }};
}

LazyImage remembering(const LazyImage& image) {
  return {image.shape, image.placement, [own = std::make_shared<LazyImage>(image)](TileWork& work, Rect box) {
            for (const auto& [of, made, planes] : work.remembered) {
              const Rect within{box.x - made.x, box.y - made.y, box.width, box.height};
              if (of == own.get() && std::min(within.x, within.y) >= 0 &&
                  within.x + box.width <= made.width && within.y + box.height <= made.height)
                return cut_out(work.workspace, planes, within);
            }
            Image planes = own->part(work, box);
            work.remembered.push_back({own.get(), box, planes});
            return planes;
          }};
}

LazyPixels upright(const LazyPixels& stored, int orientation) {
  if (orientation == 1) return stored;
  return {with_size(stored.format, upright_size(stored.format.size, orientation)),
          [=](TileWork& work, Rect box, std::uint8_t* to, std::size_t pitch) {
            const Rect from = stored_box(box, stored.format.size, orientation);
            const Buffer<std::byte> dense = dense_part(work, stored, from);
            const Buffer<std::byte> turned = work.workspace.allocate_host(dense.size());
            turn_upright(dense.data(), with_size(stored.format, size_of(from)), orientation, turned.data());
            scatter_rows(turned, with_size(stored.format, size_of(box)), to, pitch);
          }};
}

LazyImage windowed(const LazyImage& given, int margin, bool wraps, WindowFilter filter) {
  const LazyImage image = wraps ? remembering(given) : given;  // a corner has four pieces
  return {image.shape, image.placement, [=, filter = std::move(filter)](TileWork& work, Rect box) {
            const Rect wide =
                (wraps ? with_wrapping_margin : with_margin_inside)(box, margin, image.shape.size);
            const Rect within{box.x - wide.x, box.y - wide.y, box.width, box.height};
            Image around = part_with_border(work, image, wide, Border::wrap, {});
            return cut_out(work.workspace, filter(work.workspace, std::move(around), within), within);
          }};
}

LazyImage cropped(const LazyImage& image, Rect box) { return reframed(image, box, Border::zero, {}); }

LazyImage padded(const LazyImage& image, const filters::Margins& margins, Border border,
                 const std::vector<float>& colour) {
  const ImageSize before = image.shape.size;
  const ImageSize size = filters::padded_size(before, margins);
  return reframed(image,
                  {(before.width + margins.right - margins.left - size.width) / 2,
                   (before.height + margins.bottom - margins.top - size.height) / 2, size.width, size.height},
                  colour.empty() ? border : Border::zero, colour);
}

LazyImage flipped(const LazyImage& image, filters::Axis axis) {
  const bool is_x = axis == filters::Axis::x;
  return reoriented(
      image, is_x ? 2 : 4, {is_x ? -1.0 : 1.0, 0, 0, is_x ? 1.0 : -1.0},
      [=](Workspace& workspace, Image part) { return filters::flip(workspace, std::move(part), axis); });
}

LazyImage rotated(const LazyImage& image, double degrees) {
  constexpr std::array kOrientations{1, 6, 3, 8};
  degrees = std::fmod(degrees, 360);
  const int quarters = wrap_around(static_cast<int>(degrees / 90), 4);
  if (quarters == 0) return image;
  const double sine = exact::sin_pi(degrees / 180);  // its zeros have signs, which reach a map's tags
  const double cosine = exact::sin_pi(degrees / 180 + 0.5);
  return reoriented(image, kOrientations[quarters], {cosine, -sine, sine, cosine},
                    [=](Workspace& workspace, Image part) {
                      return filters::rotate(workspace, std::move(part), degrees, Border::clamp);
                    });
}

}  // namespace gridkiln
