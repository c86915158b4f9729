#include "runner/jobs/image/streaming/stream_plan.hpp"

#include <fmt/format.h>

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
  std::int64_t margin = 0;      // of all steps together
  std::uint64_t row_bytes = 0;  // of an output
  std::uint64_t encoder_bytes = 0;
  std::uint64_t least_disk_bytes = 0;  // of all outputs
  int images = 0;                      // of a tile's size, at once
  std::string obstacle = {};
};

Demand demand_of(const ImageSettings& settings, std::span<const SaveOptions> saves, const Page& page) {
  const PixelFormat& format = page.format;
  filters::ImageShape shape{upright_size(format.size, page.orientation), format.channels, format.colours,
                            format.has_alpha};
  const bool has_holes = page.metadata.no_data.has_value();
  // A pool keeps what it has lent, and parts at the edges have other sizes.
  Demand most{.size = shape.size,
              .channels = shape.channels,
              .images = (has_holes ? 16 : 6) +
                        static_cast<int>(settings.steps<Keep>().size() + settings.steps<Combine>().size())};
  for (const ChainStep& step : settings.chain) {
    if (const auto* stage = std::get_if<Stage>(&step)) {
      naming_errors(stage->name, [&] { shape = stage->output_shape(shape); });
      most.size = {std::max(most.size.width, shape.size.width),
                   std::max(most.size.height, shape.size.height)};
      most.channels = std::max(most.channels, shape.channels);
      most.images += stage->wraps ? 1 : 0;
      most.margin += margin_of(*stage, has_holes);
    }
    if (!std::holds_alternative<Save>(step)) continue;
    const SaveOptions& options = saves.front();
    saves = saves.subspan(1);
    Losses none;
    const PixelFormat saved = fit_to_format({shape.size, shape.channels, shape.colours, shape.has_alpha,
                                             false, options.depth.value_or(format.type)},
                                            *options.format, none);
    if (most.obstacle.empty()) most.obstacle = lack_of_room(saved, *options.format);
    const std::uint64_t asked = with_size(saved, {round_up(saved.size.width, options.tiles.value_or(1)),
                                                  round_up(rows_at_a_time(saved), options.tiles.value_or(1))})
                                    .bytes();
    constexpr int kBeyondAnyRatio = 4096;
    const bool is_raw = options.format->compressions.empty()
                            ? options.format->name == "pnm"
                            : chosen_compression(options, &page, none) == "none";
    most.least_disk_bytes += saved.bytes() / (!is_raw ? kBeyondAnyRatio : page.bits == 1 ? 8 : 1);
    most.row_bytes = std::max<std::uint64_t>(most.row_bytes, saved.row_bytes());
    // Beside those rows, it holds some of them compressed, and those of a smaller level.
    const std::uint64_t compressed = std::min<std::uint64_t>(asked, std::uint64_t{4 << 20} * thread_count());
    most.encoder_bytes =
        std::max(most.encoder_bytes, asked + compressed + (options.has_pyramid ? asked / 2 : 0));
  }
  return most;
}

/// Each tile filters its margin again, so a wide margin needs a large tile.
ImageSize best_tile(const Demand& demand, Device device) {
  constexpr int kSamplesInATexture = 1 << 16;  // along a row, on any GPU
  const ImageSize outer =
      device.is_gpu() ? ImageSize{std::clamp(kSamplesInATexture / demand.channels, 1, 4096), 512} : kTile;
  const auto inner = [&](int length, int side) {
    return static_cast<int>(
        std::min<std::int64_t>(std::max(length - 2 * demand.margin, 4 * demand.margin), side));
  };
  return {inner(outer.width, demand.size.width), inner(outer.height, demand.size.height)};
}

std::uint64_t tile_bytes(const Demand& demand, ImageSize tile) {
  const auto outer = [&](int length, int side) {
    return std::min<std::uint64_t>(length + 2 * demand.margin, side);
  };
  return outer(tile.width, demand.size.width) * outer(tile.height, demand.size.height) * demand.channels *
         sizeof(float) * demand.images;
}

/// What one band reads, and the blocks that it shares with the next. After a turn it reads columns.
std::uint64_t cache_bytes(const Demand& demand, const PixelFormat& format, const StreamPlan& plan) {
  const auto [width, height] = plan.blocks.size;
  const std::uint64_t deep = plan.band_rows + 2 * demand.margin;
  const std::uint64_t rows = (deep + 2ULL * height) * format.size.width;
  const std::uint64_t columns = width < format.size.width ? (deep + 2ULL * width) * format.size.height : 0;
  return std::min<std::uint64_t>(pixel_bytes(format) * std::max(rows, columns), format.bytes());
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

std::string whole_page_step(const ImageSettings& settings, int pages) {
  if (settings.reduce) return "reduce needs whole images";
  for (const ChainStep& step : settings.chain) {
    const auto* stage = std::get_if<Stage>(&step);
    const auto* with = std::get_if<Combine>(&step);
    std::string name = std::holds_alternative<Select>(step) ? "" : StackStep::name_of(step);
    if (stage != nullptr && stage->scope == Scope::stack) name = pages > 1 ? name + " over a stack" : "";
    if (stage != nullptr && stage->scope != Scope::window && !stage->by_parts && !stage->for_stack)
      name = stage->name;
    if (with != nullptr && with->with != Combine::With::kept) name = "combine with a file";
    if (std::holds_alternative<Measure>(step)) name = "measure";
    if (!name.empty()) return name + " needs the whole image";
  }
  return "";
}

StreamPlan plan_stream(const ImageSettings& settings, std::span<const SaveOptions> saves, const Page& page,
                       Blocks blocks, const StreamBudget& most) {
  const Demand demand = demand_of(settings, saves, page);
  const PixelFormat& format = page.format;
  StreamPlan plan{
      .blocks = BlockCache::grouped(format, blocks, std::min<std::uint64_t>(most.bytes / 64, 1 << 19)),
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
  for (;;) {
    constexpr int kTilesForAThread = 4;
    const int across = divide_up(demand.size.width, plan.tile.width);
    plan.band_rows =
        std::min(plan.tile.height * divide_up(kTilesForAThread * plan.threads, across), demand.size.height);
    // A decoder has a block, that block's compressed bytes, and one more copy if it converts them.
    const int decoders = plan.blocks.are_sequential ? 1 : plan.threads;
    const std::uint64_t for_tiles =
        plan.threads * tile_bytes(demand, plan.tile) + plan.band_rows * demand.row_bytes;
    const std::uint64_t for_input =
        (3 * decoders + 1) * block_bytes + BlockCache::index_bytes(format, plan.blocks);
    plan.bytes = for_tiles + for_input + demand.encoder_bytes;
    plan.main_need = 3 * for_input > plan.bytes         ? "for the strips or tiles of its file"
                     : for_tiles > demand.encoder_bytes ? "for the margins of its filters"
                                                        : "for a row of its result's tiles or strips";
    const std::uint64_t wanted = cache_bytes(demand, format, plan);
    plan.cache_bytes = std::min(wanted, most.bytes - std::min(most.bytes, plan.bytes));
    plan.is_cramped |= plan.cache_bytes < wanted;
    // Small tiles are slow, so they are not worth a small gain. A cache that is too small has its scratch
    // file.
    const std::uint64_t spare = most.bytes - std::min(most.bytes, demand.encoder_bytes + 4 * block_bytes);
    const std::uint64_t to_gain = for_tiles + 3 * (decoders - 1) * block_bytes;
    if (plan.cache_bytes == wanted || to_gain <= std::max(spare / 2, plan.bytes / 8) ||
        !make_smaller(plan, demand))
      break;
  }
  plan.bytes += plan.cache_bytes;
  return plan;
}

}  // namespace gridkiln
