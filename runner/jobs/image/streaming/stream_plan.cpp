#include "runner/jobs/image/streaming/stream_plan.hpp"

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
  int images = 0;  // of a tile's size, at once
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
              .images = (has_holes ? 16 : 6) + static_cast<int>(settings.steps<Combine>().size())};
  for (const ChainStep& step : settings.chain) {
    if (const auto* stage = std::get_if<Stage>(&step)) {
      naming_errors(stage->name, [&] { shape = stage->output_shape(shape); });
      most.size = {std::max(most.size.width, shape.size.width),
                   std::max(most.size.height, shape.size.height)};
      most.channels = std::max(most.channels, shape.channels);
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
    const std::uint64_t asked =
        round_up(rows_at_a_time(saved), options.tiles.value_or(1)) * saved.row_bytes();
    most.row_bytes = std::max<std::uint64_t>(most.row_bytes, saved.row_bytes());
    // Beside those rows, it holds them compressed, or halved.
    most.encoder_bytes = std::max(most.encoder_bytes, 2 * asked);
  }
  return most;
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
                       Blocks blocks, Device device, std::uint64_t budget) {
  constexpr ImageSize kGpuTile{4096, 512};
  constexpr int kLeastSide = 16;
  constexpr int kTilesForAThread = 4;
  const Demand most = demand_of(settings, saves, page);
  const PixelFormat& format = page.format;
  StreamPlan plan{
      .blocks = BlockCache::grouped(format, blocks, std::min<std::uint64_t>(budget / 64, 1 << 19)),
      .threads = thread_count(),
      .obstacle = most.obstacle};
  const std::uint64_t block_bytes = with_size(format, plan.blocks.size).bytes();
  // Each tile filters its margin again, so a wide margin needs a large tile.
  const auto inner = [&](int outer, int side) {
    return static_cast<int>(std::min<std::int64_t>(std::max(outer - 2 * most.margin, 4 * most.margin), side));
  };
  const auto outer = [&](int own, int side) { return std::min<std::uint64_t>(own + 2 * most.margin, side); };
  const ImageSize best = device.is_gpu() ? kGpuTile : kTile;
  plan.tile = {inner(best.width, most.size.width), inner(best.height, most.size.height)};
  for (;; plan.is_cramped = true) {
    const int across = divide_up(most.size.width, plan.tile.width);
    plan.band_rows =
        std::min(plan.tile.height * divide_up(kTilesForAThread * plan.threads, across), most.size.height);
    const std::uint64_t tile_bytes = outer(plan.tile.width, most.size.width) *
                                     outer(plan.tile.height, most.size.height) * most.channels *
                                     sizeof(float) * most.images;
    // A decoder has a block, that block's compressed bytes, and one more copy if it converts them.
    const int decoders = plan.blocks.are_sequential ? 1 : plan.threads;
    plan.bytes = plan.threads * tile_bytes + (3 * decoders + 1) * block_bytes +
                 plan.band_rows * most.row_bytes + most.encoder_bytes;
    // What one band reads, and the blocks that it shares with the next; after a turn that is columns.
    const auto [width, height] = plan.blocks.size;
    const std::uint64_t deep = plan.band_rows + 2 * most.margin;
    const std::uint64_t wanted =
        pixel_bytes(format) *
        std::max((deep + 2ULL * height) * format.size.width,
                 width < format.size.width ? (deep + 2ULL * width) * format.size.height : 0);
    plan.cache_bytes =
        std::min({wanted, std::uint64_t{format.bytes()}, budget - std::min(budget, plan.bytes)});
    const bool can_shrink =
        std::max(plan.tile.width, plan.tile.height) > std::max<std::int64_t>(kLeastSide, most.margin);
    const bool is_least = !can_shrink && plan.threads == 1;
    if (is_least ||
        (plan.bytes <= budget &&
         (plan.cache_bytes == std::min<std::uint64_t>(wanted, format.bytes()) || plan.bytes <= budget / 2)))
      break;
    if (!can_shrink) {
      --plan.threads;
    } else {
      int& side = plan.tile.width > 2 * plan.tile.height ||
                          plan.tile.height <= std::max<std::int64_t>(kLeastSide, most.margin)
                      ? plan.tile.width
                      : plan.tile.height;
      side = side * 3 / 4;
    }
  }
  plan.bytes += plan.cache_bytes;
  return plan;
}

}  // namespace gridkiln
