#include "runner/jobs/image/streaming/lazy_still.hpp"

#include "runner/jobs/image/holes.hpp"
#include "runner/jobs/image/output_page.hpp"
#include "runner/jobs/image/streaming/shortage.hpp"
#include "runner/jobs/image/streaming/streamer.hpp"

namespace gridkiln {
namespace {

template <class Work>
auto naming_file(const std::string& name, Work work) {
  try {
    return work();
  } catch (const ImageError& error) {
    throw ImageError(name + ": " + error.what());
  }
}

LazyPixels held_pixels(const std::shared_ptr<const Raster>& picture) {
  return {picture->format, [picture](TileWork& /*work*/, Rect box, std::uint8_t* to, std::size_t pitch) {
            const PixelFormat& format = picture->format;
            const std::size_t each = pixel_bytes(format);
            for (int y = 0; y < box.height; ++y)
              std::copy_n(&picture->bytes[(box.y + y) * format.row_bytes() + box.x * each], box.width * each,
                          to + y * pitch);
          }};
}

/// A picture in colour soon shows that it is.
bool proves_gray(Streamer& streamer, const LazyPixels& pixels) {
  struct HasColour : std::exception {};
  if (!is_gray_in_colour(pixels.format, nullptr, 0)) return false;
  try {
    streamer.for_each_tile(pixels.format.size, [&](TileWork& work, Rect tile) {
      const PixelFormat format = with_size(pixels.format, size_of(tile));
      const Buffer<std::byte> dense = work.workspace.allocate_host(format.bytes());
      auto* const samples = reinterpret_cast<std::uint8_t*>(dense.data());
      pixels.read(work, tile, samples, format.row_bytes());
      if (!is_gray_in_colour(format, samples, format.size.pixels())) throw HasColour();
    });
  } catch (const HasColour&) {
    return false;
  }
  return true;
}

LazyImage by_blocks(Streamer& streamer, const LazyPixels& stored, const Page& page, const std::string& name) {
  const LazyPixels named{stored.format, [=](TileWork& work, Rect box, std::uint8_t* to, std::size_t pitch) {
                           naming_file(name, [&] { stored.read(work, box, to, pitch); });
                         }};
  LazyImage image = as_image(upright(named, page.orientation), page.bits, {});
  if (!proves_gray(streamer, stored)) return image;
  image = filtered(image, [](filters::Workspace& /*workspace*/, const filters::Image& part) {
    return filters::Image{.planes = {part.planes[0]}};
  });
  image.shape = {image.shape.size};
  return image;
}

LazyImage held_whole(ImageReader& reader, const Page& page, const std::string& name) {
  try {
    return as_image(held_pixels(std::make_shared<Raster>(read_upright(reader, page))), page.bits, {});
  } catch (const OutOfMemory& error) {
    throw Shortage(error, name + ", which is decoded whole; convert it to a tiled tiff");
  }
}

}  // namespace

LazyKept lazy_still(Streamer& streamer, const ImageOpener& open, int number, const std::string& name) {
  return naming_file(name, [&] {
    const std::unique_ptr<ImageReader> reader = open();
    skip_pages(*reader, number);
    const Page page = reader->next_page();
    const std::optional<Blocks> blocks = reader->blocks();
    LazyKept still{
        blocks
            ? by_blocks(streamer, streamer.read_beside(open, number, page.format, *blocks, name), page, name)
            : held_whole(*reader, page, name)};
    if (const std::optional<double> no_data = stored_no_data(page))
      still.hole = hole_for(hole_level(*no_data, page.format.type, page.bits), still.image.shape.has_alpha);
    return still;
  });
}

}  // namespace gridkiln
