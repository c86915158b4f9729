#include "runner/jobs/image/streaming/lazy_image.hpp"

#include <cmath>

#include "kernels/filters/placement.hpp"
#include "runner/formats/image/raster.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/streaming/borders.hpp"
#include "runner/jobs/image/tiling.hpp"

namespace gridkiln {
namespace {

using filters::Image;
using filters::Workspace;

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

Image TileWork::apart(const std::function<Image()>& make) {
  if (check_stop) check_stop();
  const std::ptrdiff_t before = std::ssize(remembered);
  Image piece = make();
  remembered.erase(remembered.begin() + before, remembered.end());
  return piece;
}

Image without_samples(const LazyImage& image) {
  return {.planes = {{{}, {image.shape.size}}}, .placement = image.placement};
}

LazyImage filtered(const LazyImage& image, std::function<Image(Workspace&, Image)> filter) {
  return {image.shape, image.placement, [image, filter = std::move(filter)](TileWork& work, Rect box) {
            return filter(work.workspace, image.part(work, box));
          }};
}

filters::Plane upload_plane(Workspace& workspace, ImageSize size, const std::function<void(float*)>& fill) {
  const Buffer<std::byte> dense = workspace.allocate_host(size.pixels() * sizeof(float));
  fill(reinterpret_cast<float*>(dense.data()));
  const Image image = workspace.upload({.size = size, .type = SampleType::float32}, dense.data());
  workspace.stream().wait();
  return image.planes[0];
}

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
  return reframed(image, filters::padded_frame(image.shape.size, margins),
                  colour.empty() ? border : Border::zero, colour);
}

LazyImage reoriented(const LazyImage& image, const filters::Reorientation& how) {
  if (how.orientation == 1) return image;
  LazyImage result{image.shape, filters::turned(without_samples(image), how.turn),
                   [=](TileWork& work, Rect box) {
                     const Rect from = stored_box(box, image.shape.size, how.orientation);
                     return filters::reorient(work.workspace, image.part(work, from), how);
                   }};
  result.shape.size = upright_size(image.shape.size, how.orientation);
  return result;
}

LazyImage rotated(const LazyImage& image, double degrees, Border border) {
  if (const auto how = filters::right_angle(degrees)) return reoriented(image, *how);
  const filters::Turn turn = filters::turn_by(degrees);
  const auto piece = [=](TileWork& work, Rect box) {
    const Rect from = filters::source_of_turned(image.shape.size, turn, box);
    return filters::turned_part(work.workspace, part_with_border(work, image, from, border, {}),
                                image.shape.size, turn, box);
  };
  // The box around a turned square has up to twice its area.
  const double spread = std::abs(turn.xx) + std::abs(turn.xy);
  LazyImage result{image.shape, filters::turned(without_samples(image), turn), [=](TileWork& work, Rect box) {
                     const int side =
                         1 + static_cast<int>(std::sqrt(static_cast<double>(work.planned.pixels())) / spread);
                     return in_steps(work, box, {side, side}, piece);
                   }};
  result.shape.size = filters::rotated_size(image.shape.size, degrees);
  return result;
}

}  // namespace gridkiln
