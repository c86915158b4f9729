#include "runner/jobs/image/page_work.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/filters/geometry.hpp"
#include "kernels/filters/no_data.hpp"
#include "kernels/filters/tone.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/formats/image/device_jpeg.hpp"
#include "runner/formats/image/jpeg_segments.hpp"
#include "runner/jobs/image/label_files.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/tiling.hpp"

namespace gridkiln {
namespace {

constexpr const char* kFalseHoles =
    "some valid results equal its no-data value, and pass for holes; keep them from it with clamp or linear";

filters::Image turned_upright(filters::Workspace& workspace, filters::Image image, int orientation) {
  constexpr std::array kDegrees{0, 0, 180, 180, 90, 90, 270, 270};
  if (orientation > 2)
    image = filters::rotate(workspace, std::move(image), kDegrees[orientation - 1], Border::clamp);
  const bool is_mirrored = orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7;
  return is_mirrored ? filters::flip(workspace, std::move(image), filters::Axis::x) : image;
}

/// Gives the size and the place that the whole picture would get. The last row and column may stick out of
/// it.
Stage on_shrunk(const Stage& resize, const Page& page, const filters::Placement& placement) {
  const ImageSize full = page.full_size.value();
  const filters::Affine from_full = placement.to_source.inverse();
  const auto [x0, y0] = from_full(0, 0);
  const auto [x1, y1] = from_full(full.width, full.height);
  return resize.of_part({std::min(x0, x1), std::min(y0, y1), std::abs(x1 - x0), std::abs(y1 - y0)},
                        resize.output_shape({upright_size(full, page.orientation)}).size);
}

std::int64_t count_stored(const void* pixels, const PixelFormat& format, double stored) {
  const double level = stored / full_scale(format.type);
  std::int64_t count = 0;
  for (std::size_t at = 0; at < sample_count(format); ++at)
    count += sample_value(pixels, format.type, at) == level ? 1 : 0;
  return count;
}

}  // namespace

KeptImage upload_still(filters::Workspace& workspace, const Raster& still) {
  workspace.stream().wait();  // for the copies from host memory that this may borrow again
  KeptImage kept{upload_stored(workspace, still.format, still.bits, still.bytes.data())};
  workspace.stream().wait();
  if (still.no_data && !still.format.has_alpha)
    kept.hole = {true, hole_level(*still.no_data, still.format.type, still.bits)};
  return kept;
}

std::uint64_t PageWork::bytes_for(const PixelFormat& format) {
  constexpr int kImages = 3;  // a filter's input, a pass between, and its result
  return 2 * format.bytes() + kImages * sizeof(float) * sample_count(format);
}

void PageWork::read(ImageReader& reader, const Observer& observe) {
  pixels_ = workspace_.allocate_host(format_.bytes());
  reader.read_pixels(pixels_.data());
  if (page_.orientation != 1) {
    const Buffer<std::byte> stored = std::exchange(pixels_, workspace_.allocate_host(format_.bytes()));
    turn_upright(stored.data(), format_, page_.orientation, pixels_.data());
  }
  if (!page_.id_channels.empty()) read_ids(reader);
  note_upright();
  if (observe) observe(format_, pixels_.data());
}

void PageWork::read_ids(ImageReader& reader) {
  const PixelFormat format = in_pieces(format_.size, page_.id_channels.size() * sizeof(std::uint32_t));
  const Buffer<std::byte> ids = workspace_.allocate_host(format.bytes());
  reader.read_ids(reinterpret_cast<std::uint32_t*>(ids.data()));
  id_pieces_ = turned_upright(workspace_, workspace_.upload(format, ids.data()), page_.orientation).planes;
  workspace_.settle();
}

std::optional<Buffer<std::byte>> PageWork::decode_on_gpu(GpuJpeg* nvjpeg) {
  if (nvjpeg != nullptr) {
    if (page_.was_converted || !is_ordinary_jpeg(page_.jpeg)) return std::nullopt;
    const Buffer<std::byte> decoded = workspace_.allocate(format_.bytes());
    return nvjpeg->decode(page_.jpeg, format_, decoded.data()) ? std::optional(decoded) : std::nullopt;
  }
  if (!is_worth_launches(page_.full_size.value_or(format_.size))) return std::nullopt;
  JpegGroup alone;
  alone.add(page_);
  alone.decode(workspace_);
  return alone.pixels_of(page_);
}

bool PageWork::read_on_gpu(GpuJpeg* nvjpeg, const JpegGroup& ahead) {
  std::optional<Buffer<std::byte>> decoded = ahead.pixels_of(page_);
  if (!decoded) decoded = decode_on_gpu(nvjpeg);
  if (!decoded) return false;
  image_ = turned_upright(workspace_, workspace_.adopt(format_, *decoded), page_.orientation);
  note_upright();
  image_->placement = placement_;
  return true;
}

void PageWork::note_upright() {
  const ImageSize stored = format_.size;
  const ImageSize full = page_.full_size.value_or(stored);
  const auto step = [&](int whole, int own) { return page_.shrink > 1 ? page_.shrink : 1.0 * whole / own; };
  placement_.to_source = {.xx = step(full.width, stored.width), .yy = step(full.height, stored.height)};
  if (page_.orientation == 1) return;
  format_.size = upright_size(stored, page_.orientation);
  const auto [x, y] = stored_position({0, 0}, stored, page_.orientation);
  const Pixel across = stored_position({1, 0}, stored, page_.orientation);
  const Pixel down = stored_position({0, 1}, stored, page_.orientation);
  const filters::Affine of_centres{1.0 * across.x - x, 1.0 * down.x - x, 1.0 * across.y - y,
                                   1.0 * down.y - y,   x + 0.5,          y + 0.5};
  placement_ = {{},
                {0, 0, format_.size.width, format_.size.height},
                placement_.to_source * of_centres * filters::Affine{.x = -0.5, .y = -0.5}};
}

filters::Image& PageWork::image() {
  if (!image_) {
    image_ = upload_stored(workspace_, format_, page_.bits, pixels_.data());
    image_->placement = placement_;
  }
  return *image_;
}

filters::Hole PageWork::hole() {
  return page_.metadata.no_data && !image().has_alpha ? filters::Hole{true, hole_level(page_)}
                                                      : filters::Hole{};
}

KeptImage PageWork::current() {
  if (chain_.labels) return {image()};
  const SampleType type = page_.format.type;
  const bool is_stretched = is_whole(type) && page_.bits != 0 && page_.model != ColourModel::indexed;
  return {image(),
          hole(),
          {is_stretched ? std::ldexp(1.0, page_.bits) - 1 : full_scale(type),
           is_whole(type) && chain_.has_stored_values}};
}

const KeptImage& PageWork::kept(const std::string& name) const {
  if (!kept_.contains(name))
    throw filters::FilterError(name +
                               " has other pages than the image; keep one after project, and name that");
  return kept_.at(name);
}

void PageWork::become(filters::Image result, const Stage& as) {
  image_ = std::move(result);
  chain_.add(as);
}

void PageWork::become_projection(filters::Image result, filters::Statistic statistic) {
  using enum filters::Statistic;
  chain_.spoil_labels("project");
  chain_.is_summed |= statistic == sum;
  become(std::move(result), {.samples = statistic == sum ? Samples::changed : Samples::alike,
                             .picks_values = statistic == max || statistic == min});
  forget_ids();
  if (std::exchange(kept_, {}).contains(kBackdrop)) keep(kBackdrop);
}

void PageWork::describe_stack(Metadata first, const StackCut& cut) {
  Losses losses;
  cut_stack(first, cut, losses);
  losses_.insert(losses.begin(), losses.end());
  Metadata& own = page_.metadata;
  own.layout = std::move(first.layout);
  own.imagej = std::move(first.imagej);
  if (!own.resolution) own.resolution = first.resolution;
  if (own.geo.empty()) own.geo = std::move(first.geo);
  if (cut.after.pages() == 1 && cut.before.pages() > 1) own.animation.reset();
}

std::vector<ImageSpool::Ticket> PageWork::put_away(ImageSpool& spool) {
  std::vector<ImageSpool::Ticket> tickets{spool.put(std::exchange(image(), {}))};
  for (auto& [name, kept] : kept_) tickets.push_back(spool.put(std::exchange(kept.image, {})));
  pixels_ = {};
  return tickets;
}

void PageWork::take_back(const ImageSpool& spool, std::span<const ImageSpool::Ticket> tickets) {
  auto ticket = tickets.begin();
  image_ = spool.get(*ticket);
  for (auto& [name, kept] : kept_) kept.image = spool.get(*++ticket);
}

void PageWork::make_labels(const Stage& stage, StageContext& context) {
  context.hole = hole();
  become(stage.apply(context, std::move(image())), stage);
  chain_.labels = context.labels;
  chain_.spoiler_of_labels.clear();
  page_.metadata.no_data.reset();
  forget_ids();
}

void PageWork::forget_ids() {
  id_pieces_.clear();
  page_.id_channels.clear();
}

void PageWork::apply(std::span<const Stage* const> stages, StageContext& context) {
  while (!stages.empty()) {
    const std::size_t tiled = gains_from_tiles() ? count_tileable(stages) : 0;
    // Tiles spare the planes between two steps, and turning samples into planes is one.
    const bool uses_tiles = tiled > (image_ ? 1 : 0);
    if (uses_tiles) {
      apply_by_tiles(stages.first(tiled));
    } else {
      naming_errors(stages[0]->name, [&] { apply_whole(*stages[0], context); });
      if (stages[0]->scope == Scope::moved && kept_.contains(kBackdrop)) keep(kBackdrop);
    }
    stages = stages.subspan(uses_tiles ? tiled : 1);
  }
}

bool PageWork::gains_from_tiles() const {
  return !workspace_.stream().is_gpu() && !page_.metadata.no_data &&
         outgrows_cache(image_ ? image_->size() : format_.size);
}

void PageWork::apply_by_tiles(std::span<const Stage* const> stages) {
  if (image_) {
    const TileSource of_planes = [&](filters::Workspace& /*own*/, Rect box) {
      return part_in_place(*image_, box);
    };
    image_ = filter_by_tiles(workspace_, image_->size(), of_planes, stages);
  } else {
    const TileSource of_pixels = [&](filters::Workspace& own, Rect box) {
      filters::Image tile = upload_stored_part(own, format_, page_.bits, pixels_.data(), box);
      tile.placement = placement_;
      return tile;
    };
    image_ = filter_by_tiles(workspace_, format_.size, of_pixels, stages);
  }
  for (const Stage* stage : stages) chain_.add(*stage);
}

void PageWork::apply_whole(const Stage& given_stage, StageContext& context) {
  if (given_stage.makes_labels) return make_labels(given_stage, context);
  const std::optional<Stage> of_shrunk = page_.shrink > 1 && !chain_.is_filtered
                                             ? std::optional(on_shrunk(given_stage, page_, placement_))
                                             : std::nullopt;
  const Stage& asked = of_shrunk ? *of_shrunk : given_stage;
  const bool is_all_ids = page_.metadata.exr && page_.format.type == SampleType::uint32;
  const Stage* move =
      asked.as_move ? asked.as_move(image_ ? image_->size() : format_.size, is_all_ids) : nullptr;
  const Stage& stage = move != nullptr ? *move : asked;
  const bool exceeds_float = sample_bytes(format_.type) >= 4 && format_.type != SampleType::float32;
  if (stage.samples == Samples::kept && exceeds_float && !chain_.is_filtered)
    return move_wide_samples(stage, context);
  const bool resamples = stage.scope == Scope::moved;
  const filters::AnyFilter filter = [&](filters::Image given) {
    if (!resamples) return stage.apply(context, std::move(given));
    given.planes.insert(given.planes.end(), id_pieces_.begin(), id_pieces_.end());  // as extra channels
    filters::Image moved = stage.apply(context, std::move(given));
    std::ranges::move(std::span(moved.planes).last(id_pieces_.size()), id_pieces_.begin());
    moved.planes.resize(moved.planes.size() - id_pieces_.size());
    return moved;
  };
  const bool has_holes = page_.metadata.no_data && (stage.samples == Samples::averaged ||
                                                    (stage.samples < Samples::averaged && !resamples));
  if (!has_holes || image().has_alpha) {
    if (has_holes) losses_.emplace("it has alpha, so filters take its no-data value for a value");
    image_ = filter(std::move(image()));
  } else {
    filters::WithHoles result =
        stage.samples == Samples::averaged
            ? filters::weigh_around_holes(workspace_, image(), hole_level(page_), filter, resamples)
            : filters::keep_holes(workspace_, image(), hole_level(page_), filter, stage.margin, stage.wraps);
    if (result.has_false_holes) losses_.emplace(kFalseHoles);
    image_ = std::move(result.image);
  }
  chain_.add(stage);
}

void PageWork::move_wide_samples(const Stage& stage, StageContext& context) {
  filters::Image moved =
      workspace_.upload(in_pieces(format_.size, format_.row_bytes() / format_.size.width), pixels_.data());
  moved.placement = placement_;
  moved = stage.apply(context, std::move(moved));
  placement_ = moved.placement;
  format_.size = moved.size();
  const Buffer<std::byte> uploaded = std::exchange(pixels_, workspace_.allocate_host(format_.bytes()));
  filters::download(workspace_, moved, SampleType::uint16, pixels_.data());
  image_.reset();
}

OutputPage PageWork::output_page(const SaveOptions& options) {
  PixelFormat now = format_;
  if (chain_.is_filtered) {
    const filters::Image& result = image();
    now = {result.size(),    result.channels(),        result.colours,
           result.has_alpha, format_.is_premultiplied, format_.type};
  }
  Losses losses = page_.losses;
  OutputPage page = describe_output(page_, chain_, now, chain_.is_filtered ? image().placement : placement_,
                                    options, losses);
  losses_.insert(losses.begin(), losses.end());
  return page;
}

/// Rounding or clamping may make a hole of a value.
void PageWork::warn_of_false_holes(const filters::Image& result, const OutputPage& page, const void* pixels) {
  if (!page.metadata.no_data || result.has_alpha || !std::isfinite(hole_level(page_))) return;
  if (count_stored(pixels, page.format, *page.metadata.no_data) >
      filters::count_equal(workspace_, result, hole_level(page_)))
    losses_.emplace(kFalseHoles);
}

/// A filter's overshoot and a scene's highlights are few. Many mean that the file counts in other units.
void PageWork::warn_of_clipping(const filters::Image& result, SampleType type) {
  if ((is_whole(format_.type) && !chain_.is_summed) || !is_whole(type)) return;
  const std::int64_t samples = result.size().pixels() * result.colours;
  const std::int64_t clipped = filters::count_clipped(workspace_, result, is_signed_whole(type));
  if (10 * clipped > (chain_.is_summed ? 0 : samples))
    losses_.insert(
        fmt::format("{} of {} samples lie beyond black or white, which are 0 and 1, and are clipped; scale "
                    "them with linear or normalize, or save as float",
                    clipped, samples));
}

void PageWork::save(ImageWriter& writer, const SaveOptions& options, const Observer& observe) {
  OutputPage page = output_page(options);
  const PixelFormat& format = page.format;
  Buffer<std::byte> ids;
  if (!id_pieces_.empty() && options.format == page_.file_format && !options.depth) {
    const PixelFormat pieces = in_pieces(format.size, 2 * id_pieces_.size());
    ids = workspace_.allocate_host(pieces.bytes());
    filters::download(workspace_, {.planes = id_pieces_, .colours = pieces.colours}, pieces.type, ids.data());
    page.ids = reinterpret_cast<const std::uint32_t*>(ids.data());
  } else if (!id_pieces_.empty()) {
    losses_.emplace(
        "its uint32 channels are saved as fractions of 2^32; only exr at its own depth keeps them whole");
  }
  Buffer<std::byte> pixels = pixels_;
  if (chain_.labels) {
    pixels = download_labels(workspace_, conform(workspace_, image(), format), format);
  } else if (!is_on_host_as(format)) {
    const filters::Image result = conform(workspace_, image(), format);
    warn_of_clipping(result, format.type);
    pixels = download_stored(workspace_, result, format);
    if (options.format->holds(Feature::geo)) warn_of_false_holes(result, page, pixels.data());
  }
  for (std::string& loss : writer.add_page(page, pixels.data())) losses_.insert(std::move(loss));
  if (observe) observe(format, pixels.data());
}

bool PageWork::save_on_gpu(GpuJpeg* nvjpeg, const WriterSetup& setup) {
  const OutputPage page = output_page(setup.options);
  if (nvjpeg == nullptr && (is_on_host_as(page.format) || !is_worth_launches(page.format.size))) return false;
  require_room(page.format, *setup.options.format);
  const Buffer<std::byte> pixels = workspace_.allocate(page.format.bytes());
  const filters::Image result = conform(workspace_, image(), page.format);
  warn_of_clipping(result, page.format.type);
  filters::pack(workspace_, result, SampleType::uint8, pixels.data());
  const int quality = setup.options.quality.value_or(kDefaultQuality);
  const std::optional<std::string> encoded =
      nvjpeg != nullptr
          ? nvjpeg->encode(workspace_.stream(), page.format, pixels.data(), {quality, jpeg_subsampling(page)})
          : encode_jpeg_on_device(workspace_, page.format, pixels.data(), quality, jpeg_subsampling(page));
  if (!encoded) return false;
  Losses losses;
  setup.file.write_at(0, with_metadata(*encoded, jpeg_segments(page.metadata, losses)));
  losses_.insert(losses.begin(), losses.end());
  return true;
}

}  // namespace gridkiln
