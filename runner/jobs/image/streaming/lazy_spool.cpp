#include "runner/jobs/image/streaming/lazy_spool.hpp"

#include <cerrno>

#include "runner/jobs/image/stored_samples.hpp"

namespace gridkiln {

LazyImage spooled(Streamer& streamer, const LazyImage& image) {
  const int channels = image.shape.channels;
  const PixelFormat format{image.shape.size, channels, channels, false, false, SampleType::float32};
  const auto spool =
      std::make_shared<PendingFile>(streamer.scratch_folder(), streamer.scratch_folder() + "/shrunk");
  const auto offset_of = [format](Rect box, int row) {
    return (box.y + row) * format.row_bytes() + box.x * pixel_bytes(format);
  };
  filters::Image shell;  // what all parts say of their channels
  streamer.for_each_tile(format.size, [&](TileWork& work, Rect tile) {
    filters::Image part = image.part(work, tile);
    const PixelFormat own = with_size(format, size_of(tile));
    const Buffer<std::byte> dense = download_stored(work.workspace, part, own);
    for (int y = 0; y < tile.height; ++y)
      spool->file().write_at(offset_of(tile, y),
                             as_bytes(dense.data() + y * own.row_bytes(), own.row_bytes()));
    part.planes.clear();
    if (tile.x == 0 && tile.y == 0) shell = std::move(part);
  });
  const auto read = [=](TileWork& /*work*/, Rect box, std::uint8_t* to, std::size_t pitch) {
    const std::size_t bytes = box.width * pixel_bytes(format);
    for (int y = 0; y < box.height; ++y) {
      if (spool->file().read_at(offset_of(box, y), to + y * pitch, bytes) != bytes)
        throw FileError("read", spool->file().path(), EIO);
    }
  };
  return {image.shape, image.placement,
          [shell, samples = as_image({format, read}, 0, {})](TileWork& work, Rect box) {
            filters::Image part = shell;
            part.planes = samples.part(work, box).planes;
            return part;
          }};
}

}  // namespace gridkiln
