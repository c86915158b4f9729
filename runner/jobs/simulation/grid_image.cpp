#include "runner/jobs/simulation/grid_image.hpp"

#include <cmath>
#include <limits>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/system/crash_guard.hpp"

namespace gridkiln {
namespace {

BandReader open_bands(const std::string& path, GridSize grid, int parts, const ReadOptions& options,
                      std::size_t bytes) {
  const CrashGuard guard(path);
  require_ordinary_file(path);
  // A volume's only page is read for every z.
  return {[=] { return ImageReader::open(File(path, File::Mode::read), options); },
          grid.is_volume() ? std::numeric_limits<std::size_t>::max() : bytes, BandReader::Rows::upright,
          passes_for(parts)};
}

}  // namespace

GridImage::GridImage(const std::string& path, GridSize grid, int parts, const ReadOptions& options,
                     std::size_t band_bytes)
    : path_(path), grid_(grid), reader_(open_bands(path, grid, parts, options, band_bytes)) {
  if (reader_.page_count() == 1 || reader_.page_count() == grid.depth) return;
  throw std::runtime_error(
      fmt::format("it has {} pages, and {}", reader_.page_count(),
                  grid.is_volume() ? fmt::format("the grid's depth is {}", grid.depth) : "one is needed"));
}

std::size_t GridImage::held_bytes() {
  std::size_t bytes = 0;
  for_each_part({0, 0, grid_.width, 1}, [&](const Box& /*part*/, const Raster& pixels,
                                            std::size_t /*first*/) { bytes = pixels.bytes.size(); });
  return bytes;
}

void GridImage::for_each_part(const Box& box,
                              const std::function<void(const Box&, const Raster&, std::size_t)>& use) {
  const CrashGuard guard(path_);
  for (int z = box.z; z < box.end(2); ++z) {
    const int page = is_extruded() ? 0 : z;
    const Page& header = reader_.page(page);
    if (const ImageSize size = upright_size(header.format.size, header.orientation);
        size != picture_size(grid_)) {
      throw std::runtime_error(fmt::format("{} is {}, and the grid is {}",
                                           page > 0 ? fmt::format("its page {}", page + 1) : "it",
                                           size_text(size), size_text(grid_)));
    }
    for (int y = box.y; y < box.end(1);) {
      const Band& band = reader_.band(page, y);
      const Box part = box.with(2, z, z + 1).with(1, y, std::min(band.end(), box.end(1)));
      use(part, band.pixels, static_cast<std::size_t>(y - band.top) * grid_.width);
      y = part.end(1);
    }
  }
}

void require_one_channel(const Raster& pixels) {
  if (pixels.format.channels != 1)
    throw std::runtime_error(fmt::format(
        "it has {} channels, and one is needed{}", pixels.format.channels,
        is_gray_in_colour(pixels.format, nullptr, 0) ? ": not all its pixels are gray and opaque" : ""));
}

Field image_field(GridImage image, Precision precision) {
  const GridSize grid = image.grid();
  const auto fill = [shared = std::make_shared<GridImage>(std::move(image))](const Slab& slab) {
    shared->for_each_part(slab.box, [&](const Box& part, const Raster& pixels, std::size_t first) {
      require_one_channel(pixels);
      const double hole = pixels.no_data.value_or(std::nan("")) / full_scale(pixels.format.type);
      slab.visit([&]<class Real>(BoxView<Real> view) {
        Real* const cells = &view[part.start_of_row(0)];
        parallel_ranges(part.cells(), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t at = begin; at < end; ++at) {
            const double value = sample_value(pixels.bytes.data(), pixels.format.type, first + at);
            cells[at] = static_cast<Real>(value == hole ? std::nan("") : value);
          }
        });
      });
    });
  };
  return {grid, precision, fill};
}

}  // namespace gridkiln
