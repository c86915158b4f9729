#include "runner/jobs/simulation/start.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "kernels/filters/colour.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/crash_guard.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/simulation/start_file/start_file.hpp"

namespace gridkiln {
namespace {

void require_size(ImageSize size, GridSize grid) {
  if (size == picture_size(grid)) return;
  throw std::runtime_error("it is " + size_text(size) + ", and the grid is " + size_text(grid));
}

void require_one_channel(const PixelFormat& format) {
  if (format.channels != 1)
    throw std::runtime_error(fmt::format("it has {} channels, and one is needed", format.channels));
}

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

/// Output `index` of the SplitMix64 generator that starts at `seed`, as a fraction in [0, 1).
double noise_fraction(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return static_cast<double>(static_cast<std::int64_t>((bits ^ bits >> 31U) >> 11U)) * 0x1p-53;
}

template <class ValueAt>
void fill(Field& field, ValueAt value_at) {
  field.visit([&]<class Real>(Real* cells) {
    parallel_ranges(field.grid().cells(), 1 << 16, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index)
        cells[index] = static_cast<Real>(value_at(index));
    });
  });
}

/// A job that goes on in its own folder reads a copy, which planning has not checked again.
void read_named_start(const std::string& name, const std::string& copy, Field& field) {
  try {
    read_initial_file(copy, field);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const FileError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot use {} as the start: {}", display_path(name), error.what()));
  }
}

}  // namespace

Region read_mask(const std::string& path, GridSize grid) {
  const CrashGuard guard(path);
  const Raster image = read_still_image(path);
  require_size(image.format.size, grid);
  const Box box{0, 0, grid.width, grid.height};
  std::vector<std::uint8_t> bits(box.bitmap_pitch() * box.height);
  const bool is_plain = image.format.channels == 1 && image.format.type == SampleType::uint8;
  for_each_row(grid.height, grid.width, [&](std::int64_t y) {
    for (int x = 0; x < grid.width; ++x) {
      const std::size_t pixel = y * grid.width + x;
      if (is_plain ? image.bytes[pixel] >= 128 : intensity(image, pixel) >= 0.5)
        box.add(bits.data(), x, static_cast<int>(y));
    }
  });
  if (std::ranges::all_of(bits, [](std::uint8_t byte) { return byte == 0; })) {
    throw std::runtime_error("it covers no cell: no pixel has at least half intensity");
  }
  return {box, std::make_shared<const std::vector<std::uint8_t>>(std::move(bits))};
}

void check_initial_file(const std::string& path, GridSize grid) {
  if (is_hdf5_start(path)) return check_hdf5_start(path, grid);
  const std::unique_ptr<ImageReader> reader = ImageReader::open(path);
  if (reader->page_count() > 1)
    throw std::runtime_error(fmt::format("it has {} pages, and one is needed", reader->page_count()));
  const Page page = reader->next_page();
  require_size(upright_size(page.format.size, page.orientation), grid);
  require_one_channel(page.format);
}

void read_initial_file(const std::string& path, Field& field) {
  const CrashGuard guard(path);
  if (is_hdf5_start(path)) return read_hdf5_start(path, field);
  check_initial_file(path, field.grid());
  const Raster image = read_still_image(path);
  fill(field, [&](std::int64_t index) { return sample_value(image.bytes.data(), image.format.type, index); });
}

Region RegionMaker::operator()(const Shape& shape, const FileNamer& locate) {
  if (const auto* box = std::get_if<Box>(&shape)) return {clip(*box, grid_).value_or(Box{}), nullptr};
  if (const auto* circle = std::get_if<Circle>(&shape)) return rasterise(*circle, grid_);
  const std::string& path = std::get<LocatedPath>(shape).path;
  const std::scoped_lock lock(mutex_);
  if (!masks_.contains(path)) masks_.emplace(path, read_mask(locate(path), grid_));
  return masks_[path];
}

TemperatureRange fill_start(const SimulationSettings& settings, RegionMaker& regions, const FileNamer& locate,
                            Field& field) {
  std::vector<double> temperatures;
  if (const auto* value = std::get_if<double>(&settings.initial)) {
    fill(field, [&](std::int64_t /*index*/) { return *value; });
    temperatures = {*value};
  } else if (const auto* noise = std::get_if<Noise>(&settings.initial)) {
    fill(field, [given = *noise](std::int64_t index) {
      return given.min + (given.max - given.min) * noise_fraction(given.seed, index);
    });
    temperatures = {noise->min, noise->max};
  } else {
    const std::string& path = std::get<LocatedPath>(settings.initial).path;
    read_named_start(path, locate(path), field);
    const FieldSummary summary = summarise(field);
    if (!summary.is_finite)
      throw std::runtime_error(display_path(path) +
                               " holds temperatures that are not finite in the job's precision");
    temperatures = {summary.min, summary.max};
  }
  for (const Patch& patch : settings.initial_regions) {
    const Region region = regions(patch.shape, locate);
    field.visit([&]<class Real>(Real* cells) {
      parallel_for(region.box.height, [&](std::int64_t row) {
        region.for_each_cell_of_row(static_cast<int>(row), [&](int x, std::int64_t y) {
          cells[y * settings.grid.width + x] = static_cast<Real>(patch.temperature);
        });
      });
    });
    temperatures.push_back(patch.temperature);
  }
  return {std::ranges::min(temperatures), std::ranges::max(temperatures)};
}

}  // namespace gridkiln
