#include "runner/jobs/simulation/regions.hpp"

#include <array>
#include <cmath>

#include "kernels/filters/colour.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/jobs/simulation/coded_image.hpp"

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
double stored_number(const Raster& page, const void* sample) {
  const double value = sample_value(sample, page.format.type, 0);
  if (!is_whole(page.format.type)) return value;
  return std::round(value * (page.bits != 0 ? std::ldexp(1, page.bits) - 1 : full_scale(page.format.type)));
}

class LabelPlaces {
 public:
  explicit LabelPlaces(const std::vector<std::int64_t>& values) {
    for (const std::int64_t value : values) places_.emplace(value, places_.size() + 1);
  }

  /// As CodedImage::Coding::convert.
  void operator()(const Box& part, const Raster& page, std::size_t first, std::uint16_t* rows) const {
    require_one_channel(page);
    const std::size_t size = sample_bytes(page.format.type);
    std::array<std::uint16_t, 256> by_byte{};
    for (int byte = 0; size == 1 && byte < 256; ++byte) by_byte[byte] = place_of(stored_number(page, &byte));
    for_each_row(part, [&](Cell cell) {
      const std::uint8_t* sample = &page.bytes[(first + part.offset_of(cell)) * size];
      std::uint16_t* const row = rows + part.offset_of(cell);
      for (int x = 0, width = part.width; x < width; ++x, sample += size) {
        row[x] = size == 1                                            ? by_byte[*sample]
                 : x > 0 && std::equal(sample - size, sample, sample) ? row[x - 1]
                                                                      : place_of(stored_number(page, sample));
      }
    });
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

using MaskImage = CodedImage<std::uint8_t>;
using LabelImage = CodedImage<std::uint16_t>;

/// Its codes are a Region's bitmap.
MaskImage::Coding mask_coding(GridSize grid) {
  const auto convert = [](const Box& part, const Raster& page, std::size_t first, std::uint8_t* rows) {
    const bool is_plain = page.format.channels == 1 && page.format.type == SampleType::uint8;
    const Region drawn = Region::drawn(part, true, [&](Cell cell, auto add) {
      std::size_t pixel = first + part.offset_of(cell);
      for (int x = 0; x < part.width; ++x, ++pixel) {
        if (is_plain ? page.bytes[pixel] >= 128 : intensity(page, pixel) >= 0.5) add(x);
      }
    });
    std::ranges::copy(*drawn.bitmap, rows);
  };
  return {{},
          RegionView::pitch(Box::of(grid)),
          convert,
          "it covers no cell: no pixel has at least half intensity"};
}

LabelImage::Coding label_coding(const std::vector<std::int64_t>& values, GridSize grid) {
  return {{.keeps_indices = true, .keeps_polarity = true},
          static_cast<std::size_t>(grid.width),
          LabelPlaces(values),
          "it covers no cell: no pixel has a number that is listed under materials"};
}

LazyRegion open_mask(const std::string& path, GridSize grid, int parts) {
  return {Box::of(grid),
          [image = std::make_shared<MaskImage>(path, grid, parts, mask_coding(grid))](const Box& part) {
            const auto [box, bits] = image->read(part);
            return Region{image->is_extruded() ? box.with(2, part.z, part.end(2)) : box, bits};
          }};
}

}  // namespace

void check_mask(const std::string& path, GridSize grid, int parts) {
  MaskImage(path, grid, parts, mask_coding(grid)).check();
}

void check_labels(const std::string& path, const std::vector<std::int64_t>& values, GridSize grid,
                  int parts) {
  LabelImage(path, grid, parts, label_coding(values, grid)).check();
}

LabelSource open_labels(const std::string& path, const std::vector<std::int64_t>& values, GridSize grid,
                        int parts) {
  return [image = std::make_shared<LabelImage>(path, grid, parts, label_coding(values, grid))](
             const Box& layers) {
    return [labels = image->read(layers), is_extruded = image->is_extruded()](Cell first) {
      return &(*labels.rows)[labels.box.offset_of({0, first.y, is_extruded ? 0 : first.z})];
    };
  };
}

LazyRegion RegionMaker::operator()(const Shape& shape, const Mesh& mesh, const FileNamer& locate, int parts) {
  const auto kept_if_whole = [&](const LazyRegion& region) {
    return parts > 1 ? region : LazyRegion(region.within(region.box()).value());
  };
  const LocatedPath* file = file_of(shape);
  if (file == nullptr)
    return kept_if_whole({box_around(shape, mesh).value(),
                          [shape, &mesh](const Box& part) { return rasterise(shape, mesh, part); }});
  const std::scoped_lock lock(mutex_);
  if (!masks_.contains(file->path))
    masks_.emplace(file->path, kept_if_whole(open_mask(locate(file->path), mesh.grid, parts)));
  return masks_[file->path];
}

}  // namespace gridkiln
