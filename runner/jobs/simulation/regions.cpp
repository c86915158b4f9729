#include "runner/jobs/simulation/regions.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels/filters/colour.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/system/crash_guard.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"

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

  /// Returns whether any is listed.
  bool find(const Raster& page, std::uint16_t* labels) const {
    const bool has_bytes = sample_bytes(page.format.type) == 1;
    std::array<std::uint16_t, 256> by_byte{};
    for (int byte = 0; has_bytes && byte < 256; ++byte)
      by_byte[byte] = place_of(stored_number(page, &byte, 0));
    std::atomic<bool> has_any = false;
    parallel_ranges(page.format.size.pixels(), 1 << 15, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t at = begin; at < end; ++at)
        labels[at] =
            has_bytes ? by_byte[page.bytes[at]] : place_of(stored_number(page, page.bytes.data(), at));
      if (std::any_of(labels + begin, labels + end, std::identity{})) has_any = true;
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

void for_each_page(const std::string& path, GridSize grid, const ReadOptions& options,
                   const std::function<void(int, const Raster&, bool)>& use) {
  const CrashGuard guard(path);
  require_ordinary_file(path);
  const std::unique_ptr<ImageReader> reader = ImageReader::open(File(path, File::Mode::read), options);
  const int pages = reader->page_count();
  if (pages > 1 && pages != grid.depth) {
    throw std::runtime_error(
        fmt::format("it has {} pages, and {}", pages,
                    grid.is_volume() ? fmt::format("the grid's depth is {}", grid.depth) : "one is needed"));
  }
  for (int z = 0; z < pages; ++z) {
    const Page page = reader->next_page();
    if (const ImageSize size = upright_size(page.format.size, page.orientation);
        size != ImageSize{grid.width, grid.height}) {
      throw std::runtime_error(fmt::format("{} is {}, and the grid is {}",
                                           z > 0 ? fmt::format("its page {}", z + 1) : "it", size_text(size),
                                           size_text(grid)));
    }
    use(z, read_upright(*reader, page), pages == 1);
  }
}

void require_one_channel(const Raster& page) {
  if (page.format.channels != 1)
    throw std::runtime_error(fmt::format("it has {} channels, and one is needed", page.format.channels));
}

Region read_mask(const std::string& path, GridSize grid) {
  std::vector<std::uint8_t> bits;
  for_each_page(path, grid, {}, [&](int /*z*/, const Raster& page, bool /*is_only*/) {
    const bool is_plain = page.format.channels == 1 && page.format.type == SampleType::uint8;
    const Region layer = Region::drawn({0, 0, grid.width, grid.height}, true, [&](Cell first, auto add) {
      std::size_t pixel = static_cast<std::size_t>(first.y) * grid.width;
      for (int x = 0; x < grid.width; ++x, ++pixel) {
        if (is_plain ? page.bytes[pixel] >= 128 : intensity(page, pixel) >= 0.5) add(x);
      }
    });
    bits.insert(bits.end(), layer.bitmap->begin(), layer.bitmap->end());
  });
  if (std::ranges::none_of(bits, std::identity{}))
    throw std::runtime_error("it covers no cell: no pixel has at least half intensity");
  return {Box::of(grid), std::make_shared<const std::vector<std::uint8_t>>(std::move(bits))};
}

std::vector<std::uint16_t> read_labels(const std::string& path, const std::vector<std::int64_t>& values,
                                       GridSize grid) {
  const LabelPlaces places(values);
  std::vector<std::uint16_t> labels;
  bool has_any = false;
  for_each_page(path, grid, {.keeps_indices = true, .keeps_polarity = true},
                [&](int z, const Raster& page, bool is_only) {
                  require_one_channel(page);
                  if (z == 0) require_host_memory(grid.cells() * sizeof(std::uint16_t));
                  labels.resize(grid.cells());
                  const std::int64_t layer = page.format.size.pixels();
                  has_any |= places.find(page, &labels[z * layer]);
                  for (int other = 1; is_only && other < grid.depth; ++other)
                    std::copy_n(labels.begin(), layer, &labels[other * layer]);
                });
  if (!has_any)
    throw std::runtime_error("it covers no cell: no pixel has a number that is listed under materials");
  return labels;
}

Region RegionMaker::operator()(const Shape& shape, const Mesh& mesh, const FileNamer& locate) {
  const LocatedPath* file = file_of(shape);
  if (file == nullptr) return rasterise(shape, mesh);
  const std::scoped_lock lock(mutex_);
  if (!masks_.contains(file->path)) masks_.emplace(file->path, read_mask(locate(file->path), mesh.grid));
  return masks_[file->path];
}

}  // namespace gridkiln
