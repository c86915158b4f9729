#include "runner/jobs/simulation/regions.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels/filters/colour.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/jobs/simulation/grid_image.hpp"

namespace gridkiln {
namespace {

/// What is transparent covers nothing.
double intensity(const Raster& image, std::size_t pixel) {
  const PixelFormat& format = image.format;
  const auto sample = [&](int channel) {
    return sample_value(image.bytes.data(), format.type, pixel * format.channels + channel);
  };
  double gray = sample(0);
  // Written as differences, so that a gray pixel is exactly its own level.
  if (format.colours >= 3)
    gray += filters::kRec709.green * (sample(1) - gray) + filters::kRec709.blue * (sample(2) - gray);
  return format.has_alpha && !format.is_premultiplied ? gray * sample(format.colours) : gray;
}

/// As the file has it, before it was stretched over the range of its type.
double stored_number(const Raster& page, const void* samples, std::size_t index) {
  const double value = sample_value(samples, page.format.type, index);
  if (!is_whole(page.format.type)) return value;
  return std::round(value * (page.bits != 0 ? std::ldexp(1, page.bits) - 1 : full_scale(page.format.type)));
}

class LabelPlaces {
 public:
  explicit LabelPlaces(const std::vector<std::int64_t>& values) {
    for (const std::int64_t value : values) places_.emplace(value, places_.size() + 1);
  }

  /// For a part as GridImage gives it. Returns whether any is listed.
  bool find(const Box& part, const Raster& page, std::size_t first, const Box& whole,
            CellMap<std::uint16_t>& labels) const {
    const bool has_bytes = sample_bytes(page.format.type) == 1;
    std::array<std::uint16_t, 256> by_byte{};
    for (int byte = 0; has_bytes && byte < 256; ++byte)
      by_byte[byte] = place_of(stored_number(page, &byte, 0));
    std::atomic<bool> has_any = false;
    for_each_row(part, [&](Cell cell) {
      const std::size_t begin = first + part.offset_of(cell);
      labels.edit(whole.offset_of(cell), part.width, [&](std::uint16_t* row) {
        for (int x = 0, width = part.width; x < width; ++x) {
          row[x] = has_bytes ? by_byte[page.bytes[begin + x]]
                             : place_of(stored_number(page, page.bytes.data(), begin + x));
        }
        if (!has_any && std::any_of(row, row + part.width, std::identity{})) has_any = true;
      });
    });
    return has_any;
  }

 private:
  [[nodiscard]] std::uint16_t place_of(double number) const {
    if (std::isfinite(number) && number != std::round(number))
      throw std::runtime_error("it holds " + number_text(number) + ", and labels are whole numbers");
    const auto found = std::isnan(number) ? places_.end() : places_.find(number);
    return found != places_.end() ? found->second : 0;
  }

  std::map<double, std::uint16_t> places_;
};

}  // namespace

Region read_mask(const std::string& path, GridSize grid) {
  GridImage image(path, grid);
  std::vector<std::uint8_t> bits;
  image.for_each_part(image.stored_cells(), [&](const Box& part, const Raster& page, std::size_t first) {
    const bool is_plain = page.format.channels == 1 && page.format.type == SampleType::uint8;
    const Region rows = Region::drawn(part, true, [&](Cell cell, auto add) {
      std::size_t pixel = first + part.offset_of(cell);
      for (int x = 0; x < grid.width; ++x, ++pixel) {
        if (is_plain ? page.bytes[pixel] >= 128 : intensity(page, pixel) >= 0.5) add(x);
      }
    });
    bits.insert(bits.end(), rows.bitmap->begin(), rows.bitmap->end());
  });
  if (std::ranges::none_of(bits, std::identity{}))
    throw std::runtime_error("it covers no cell: no pixel has at least half intensity");
  return {Box::of(grid), std::make_shared<const std::vector<std::uint8_t>>(std::move(bits))};
}

CellMap<std::uint16_t> read_labels(const std::string& path, const std::vector<std::int64_t>& values,
                                   GridSize grid, Storage storage) {
  const LabelPlaces places(values);
  std::optional<CellMap<std::uint16_t>> labels;  // once the image is known to suit the grid
  bool has_any = false;
  GridImage image(path, grid, {.keeps_indices = true, .keeps_polarity = true});
  const Box whole = Box::of(grid);
  const Box stored = image.stored_cells();
  image.for_each_part(stored, [&](const Box& part, const Raster& page, std::size_t first) {
    require_one_channel(page);
    if (!labels && storage == Storage::flat) require_host_memory(grid.cells() * sizeof(std::uint16_t));
    if (!labels) labels.emplace(grid.cells(), grid.width, storage);
    has_any |= places.find(part, page, first, whole, *labels);
  });
  if (!has_any)
    throw std::runtime_error("it covers no cell: no pixel has a number that is listed under materials");
  for_each_row(whole.with(2, stored.end(2), whole.end(2)), [&](Cell first) {
    std::vector<std::uint16_t> room;
    const std::uint16_t* from = labels.value().read(whole.offset_of({0, first.y}), grid.width, room);
    labels.value().edit(whole.offset_of(first), grid.width,
                        [&](std::uint16_t* row) { std::copy_n(from, grid.width, row); });
  });
  return std::move(labels.value());
}

Region RegionMaker::operator()(const Shape& shape, const Mesh& mesh, const FileNamer& locate) {
  const LocatedPath* file = file_of(shape);
  if (file == nullptr) return rasterise(shape, mesh);
  const std::scoped_lock lock(mutex_);
  if (!masks_.contains(file->path)) masks_.emplace(file->path, read_mask(locate(file->path), mesh.grid));
  return masks_[file->path];
}

}  // namespace gridkiln
