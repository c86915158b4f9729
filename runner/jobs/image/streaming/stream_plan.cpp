#include "runner/jobs/image/streaming/stream_plan.hpp"

#include <fmt/format.h>
#include <cmath>

#include "kernels/device/parallel.hpp"
#include "runner/formats/image/block_cache.hpp"
#include "runner/jobs/image/stack_steps.hpp"
#include "runner/jobs/image/streaming/streamed_image.hpp"
#include "runner/jobs/image/tiling.hpp"

namespace gridkiln {
namespace {

/// The most that any step of a chain asks for.
struct Demand {
  ImageSize size;
  int channels = 0;
  std::int64_t margin = 0;  // of all steps together
  double reach = 0;         // the same in the file's pixels, with that of resizing
  double shrink = 1;
  bool is_oblique = false;
  std::uint64_t pixel_bytes = 0;  // of a pass's result
  std::uint64_t row_bytes = 0;
  std::uint64_t encoder_bytes = 0;
  std::uint64_t least_disk_bytes = 0;  // of all outputs
  int images = 0;                      // of a tile's size, at once
  int files = 0;                       // beside the page's own
  std::string obstacle = {};

  /// A pass gives such rows to something that takes so many at a time, and holds `beside` them.
  void add_pass(const PixelFormat& taken, std::uint64_t beside) {
    pixel_bytes = std::max<std::uint64_t>(pixel_bytes, gridkiln::pixel_bytes(taken));
    row_bytes = std::max<std::uint64_t>(row_bytes, taken.row_bytes());
    encoder_bytes = std::max(encoder_bytes, 2 * taken.bytes() + beside);  // the next ones are made meanwhile
  }

  void add_float_pass(ImageSize taken, int count) {
    const PixelFormat floats{.size = taken, .channels = count, .type = SampleType::float32};
    add_pass(floats, 2 * floats.bytes());
  }

  void add_save(const filters::ImageShape& shape, const SaveOptions& options, const Page& page,
                bool has_labels) {
    Losses none;
    const PixelFormat saved = fit_to_format({shape.size, shape.channels, shape.colours, shape.has_alpha,
                                             false, options.depth.value_or(page.format.type)},
                                            *options.format, none);
    if (obstacle.empty()) obstacle = lack_of_room(saved, *options.format);
    const int side = options.tiles.value_or(1);
    PixelFormat asked =
        with_size(saved, {round_up(saved.size.width, side), round_up(rows_at_a_time(saved), side)});
    if (has_labels && !options.depth) asked.type = SampleType::uint32;  // at most
    constexpr int kBeyondAnyRatio = 4096;
    const bool is_raw = options.format->compressions.empty()
                            ? options.format->name == "pnm"
                            : chosen_compression(options, &page, none) == "none";
    least_disk_bytes += saved.bytes() / (!is_raw ? kBeyondAnyRatio : page.bits == 1 ? 8 : 1);
    // Beside those rows, it holds some of them compressed, and those of a smaller level.
    const std::uint64_t compressed =
        std::min<std::uint64_t>(asked.bytes(), std::uint64_t{4 << 20} * thread_count());
    add_pass(asked, compressed + (options.has_pyramid ? asked.bytes() / 2 : 0));
  }

  /// `scale` is the file's pixels for one of the image's, along a side.
  void add_stage(const Stage& stage, const filters::ImageShape& after, bool has_holes, double scale) {
    constexpr int kLobes = 3;
    const PartsNeeds& needs = stage.parts_needs;
    size = {std::max(size.width, after.size.width), std::max(size.height, after.size.height)};
    channels = std::max(channels, after.channels);
    images += (stage.wraps ? 1 : 0) + needs.images * (has_holes ? 3 : 1);
    files += needs.files;
    margin += margin_of(stage, has_holes);
    reach += scale * (margin_of(stage, has_holes) + (needs.rescales ? kLobes : 0));
    shrink = std::max(shrink, scale);
    is_oblique |= needs.is_oblique;
    if (needs.rows > 0) add_float_pass({after.size.width, needs.rows}, 1);
  }
};

Demand demand_of(const ImageSettings& settings, std::span<const SaveOptions> saves, const Page& page) {
  const PixelFormat& format = page.format;
  const ImageSize upright = upright_size(format.size, page.orientation);
  // A JPEG that is decoded smaller is resized to what its full size would give.
  filters::ImageShape shape{
      page.shrink > 1 ? upright_size(page.full_size.value(), page.orientation) : upright, format.channels,
      format.colours, format.has_alpha};
  double scale = 1.0 / page.shrink;
  bool has_labels = false;
  const bool has_holes = page.metadata.no_data.has_value();
  // A pool keeps what it has lent, and parts at the edges have other sizes.
  Demand most{.size = upright,
              .channels = shape.channels,
              .images = (has_holes ? 16 : 6) +
                        static_cast<int>(settings.steps<Keep>().size() + settings.steps<Combine>().size())};
  for (const ChainStep& step : settings.chain) {
    if (const auto* stage = std::get_if<Stage>(&step)) {
      const ImageSize before = shape.size;
      naming_errors(stage->name, [&] { shape = stage->output_shape(shape); });
      if (stage->parts_needs.rescales) scale *= shrink_between(before, shape.size);
      most.add_stage(*stage, shape, has_holes, scale);
      has_labels |= stage->makes_labels;
    }
    if (const auto* with = std::get_if<Combine>(&step))
      most.files += with->with != Combine::With::kept ? 1 : 0;
    if (std::holds_alternative<Measure>(step))
      most.add_float_pass({shape.size.width, kMeasuredRows}, most.channels + 1);
    if (!std::holds_alternative<Save>(step)) continue;
    const SaveOptions& options = saves.front();
    saves = saves.subspan(1);
    most.add_save(shape, options, page, has_labels);
  }
  return most;
}

/// Each tile filters its margin again, so a wide margin needs a large tile.
ImageSize best_tile(const Demand& demand, Device device) {
  constexpr int kSamplesInATexture = 1 << 16;  // along a row, on any GPU
  const ImageSize outer =
      device.is_gpu() ? ImageSize{std::clamp(kSamplesInATexture / demand.channels, 1, 1024), 512} : kTile;
  const auto inner = [&](int length, int side) {
    return static_cast<int>(
        std::min<std::int64_t>(std::max(length - 2 * demand.margin, 4 * demand.margin), side));
  };
  return {inner(outer.width, demand.size.width), inner(outer.height, demand.size.height)};
}

/// With its margin.
std::uint64_t tile_pixels(const Demand& demand, ImageSize tile) {
  const auto outer = [&](int length, int side) {
    return std::min<std::uint64_t>(length + 2 * demand.margin, side);
  };
  return outer(tile.width, demand.size.width) * outer(tile.height, demand.size.height);
}

/// What the tiles under way read, and the blocks that they share with the next. After a turn they read
/// columns.
std::uint64_t cache_bytes(const Demand& demand, const PixelFormat& format, const StreamPlan& plan) {
  const auto [width, height] = plan.blocks.size;
  const ImageSize tile = shrunk_tile(plan.tile, demand.shrink);
  const double across = std::ceil(demand.size.width / demand.shrink / tile.width);
  const auto deep = static_cast<std::uint64_t>(demand.shrink * tile.height * (1.25 + plan.threads / across) +
                                               2 * demand.reach);
  const std::uint64_t rows = (deep + 2ULL * height) * format.size.width;
  const std::uint64_t columns = width < format.size.width ? (deep + 2ULL * width) * format.size.height : 0;
  return std::min<std::uint64_t>(pixel_bytes(format) * std::max(rows, columns) * (demand.is_oblique ? 2 : 1),
                                 format.bytes());
}

/// Takes from the tiles first, and then from the threads. False if neither has more to give.
bool make_smaller(StreamPlan& plan, const Demand& demand) {
  const std::int64_t least = std::max<std::int64_t>(64, demand.margin);
  auto& [width, height] = plan.tile;
  if (std::max(width, height) > least) {
    int& side = width > 2 * height || height <= least ? width : height;
    side = side * 3 / 4;
    return true;
  }
  if (plan.threads == 1) return false;
  --plan.threads;
  return true;
}

}  // namespace

double shrink_between(ImageSize before, ImageSize after) {
  return std::sqrt(static_cast<double>(before.pixels()) / static_cast<double>(after.pixels()));
}

ImageSize shrunk_tile(ImageSize tile, double shrink) {
  const auto side = [&](int length) {
    return static_cast<int>(std::ceil(length / std::sqrt(std::max(shrink, 1.0))));
  };
  return {side(tile.width), side(tile.height)};
}

std::string whole_page_step(const ImageSettings& settings, int pages) {
  if (settings.reduce) return "reduce needs whole images";
  for (const ChainStep& step : settings.chain) {
    const auto* stage = std::get_if<Stage>(&step);
    std::string name = std::holds_alternative<Select>(step) ? "" : StackStep::name_of(step);
    if (stage != nullptr && stage->scope == Scope::stack) name = pages > 1 ? name + " over a stack" : "";
    if (stage != nullptr && stage->scope != Scope::window && !stage->by_parts && !stage->for_stack)
      name = stage->name + (stage->makes_labels ? " with a watershed" : "");
    if (!name.empty()) return name + " needs the whole image";
  }
  return "";
}

StreamPlan plan_stream(const ImageSettings& settings, std::span<const SaveOptions> saves, const Page& page,
                       Blocks blocks, const StreamBudget& most) {
  const Demand demand = demand_of(settings, saves, page);
  const PixelFormat& format = page.format;
  StreamPlan plan{.blocks = BlockCache::grouped(format, blocks,
                                                std::min<std::uint64_t>(most.bytes / 64, kMostGroupedBytes)),
                  .tile = best_tile(demand, most.device),
                  .threads = most.threads,
                  .obstacle = demand.obstacle};
  if (plan.obstacle.empty() && demand.least_disk_bytes > most.disk_bytes)
    plan.obstacle = fmt::format("its results take at least {} bytes, and the disk has {} free",
                                demand.least_disk_bytes, most.disk_bytes);
  // A tile is decoded as it is stored, even where it sticks out of the page.
  const double stored_bytes =
      static_cast<double>(blocks.size.pixels()) * static_cast<double>(pixel_bytes(format));
  const std::uint64_t block_bytes = std::max(with_size(format, plan.blocks.size).bytes(),
                                             static_cast<std::size_t>(std::min(stored_bytes, 0x1p48)));
  const int caches = 1 + kCachesForAnotherFile * demand.files;
  for (;;) {
    constexpr int kTilesForAThread = 2;
    const int across = divide_up(demand.size.width, plan.tile.width);
    plan.band_rows = static_cast<int>(std::min<std::int64_t>(
        std::int64_t{plan.tile.height} * std::max(divide_up(kTilesForAThread * plan.threads, across), 2),
        demand.size.height));
    const int decoders = plan.blocks.are_sequential ? 1 : plan.threads;
    const std::uint64_t pixels = plan.threads * tile_pixels(demand, plan.tile);
    const std::uint64_t planes = pixels * demand.channels * sizeof(float) * demand.images;
    // With a GPU, the host has only the pinned samples on their way there and back.
    const bool is_gpu = most.device.is_gpu();
    const std::uint64_t for_tiles =
        (is_gpu ? 2 * pixels * (pixel_bytes(format) + demand.pixel_bytes) : planes) +
        plan.band_rows * demand.row_bytes;
    const std::uint64_t for_input = (1 + demand.files) * ((kBlocksForADecoder * decoders + 1) * block_bytes +
                                                          BlockCache::index_bytes(format, plan.blocks));
    plan.bytes = for_tiles + for_input + blocks.coded_bytes + demand.encoder_bytes;
    plan.main_need = 3 * blocks.coded_bytes > plan.bytes
                         ? "for a compressed strip of its file; save it in tiles"
                     : 3 * for_input > plan.bytes       ? "for the strips or tiles of its file"
                     : for_tiles > demand.encoder_bytes ? "for the margins of its filters"
                                                        : "for a row of its result's tiles or strips";
    const std::uint64_t wanted = cache_bytes(demand, format, plan);
    plan.cache_bytes = std::min(wanted, (most.bytes - std::min(most.bytes, plan.bytes)) / caches);
    plan.is_cramped |= plan.cache_bytes < wanted;
    // Small tiles are slow, so they are not worth a small gain. A cache that is too small has its scratch
    // file.
    const std::uint64_t spare =
        most.bytes - std::min(most.bytes, demand.encoder_bytes + blocks.coded_bytes + 4 * block_bytes);
    const std::uint64_t to_gain = for_tiles + block_bytes * kBlocksForADecoder * (decoders - 1);
    const bool suits_host = plan.cache_bytes == wanted || to_gain <= std::max(spare / 2, plan.bytes / 8);
    if ((suits_host && (!is_gpu || planes <= most.gpu_bytes)) || !make_smaller(plan, demand)) break;
  }
  plan.bytes_without_caches = plan.bytes;
  plan.bytes += caches * plan.cache_bytes;
  return plan;
}

}  // namespace gridkiln
