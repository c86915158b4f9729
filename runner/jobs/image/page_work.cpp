#include "runner/jobs/image/page_work.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/geometry.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/formats/image/device_jpeg.hpp"
#include "runner/formats/image/jpeg_segments.hpp"
#include "runner/jobs/image/holes.hpp"
#include "runner/jobs/image/label_files.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/streaming/overview.hpp"
#include "runner/jobs/image/tiling.hpp"

namespace gridkiln {
namespace {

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
  if (observe) observe({format_, pixels_.data()});
}

void PageWork::stream(Streamer& streamer, const LazyPixels& stored) {
  note_upright();
  streamed_.emplace(streamer, upright(stored, page_.orientation), page_.bits, placement_, no_data());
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
  if (page_.jpeg.empty()) return false;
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

std::optional<float> PageWork::no_data() const {
  return page_.metadata.no_data ? std::optional(hole_level(page_)) : std::nullopt;
}

filters::Hole PageWork::hole() { return hole_for(no_data(), image().has_alpha); }

filters::ImageShape PageWork::shape() { return streamed_ ? streamed_->image().shape : shape_of(image()); }

filters::Placement PageWork::placement() {
  return streamed_ ? streamed_->image().placement : image().placement;
}

filters::Image PageWork::part(Rect box, const std::string& kept_name) {
  if (!streamed_)
    return filters::crop(workspace_, kept_name.empty() ? image() : kept(kept_name).image, box.x, box.y,
                         size_of(box));
  const LazyImage& of = kept_name.empty() ? streamed_->image() : streamed_->kept(kept_name).image;
  return streamed_->streamer().part_of(workspace_, of, box);
}

objects::SampleScale PageWork::stored_scale() const {
  if (chain_.labels) return {};
  const SampleType type = page_.format.type;
  const bool is_stretched = is_whole(type) && page_.bits != 0 && page_.model != ColourModel::indexed;
  return {is_stretched ? std::ldexp(1.0, page_.bits) - 1 : full_scale(type),
          is_whole(type) && chain_.has_stored_values};
}

KeptImage PageWork::current() { return {image(), hole(), stored_scale()}; }

void PageWork::keep(const std::string& name) {
  streamed_ ? streamed_->keep(name, stored_scale()) : void(kept_.insert_or_assign(name, current()));
}

filters::ImageShape PageWork::kept_shape(const std::string& name) const {
  return streamed_ ? streamed_->kept(name).image.shape : shape_of(kept(name).image);
}

objects::SampleScale PageWork::stored_scale(const std::string& name) const {
  return streamed_ ? streamed_->kept(name).stored : kept(name).stored;
}

objects::Measures PageWork::measure(const std::string& name, objects::SampleScale scale) {
  if (streamed_) {
    const auto labels =
        chain_.labels ? std::optional(LazyLabels{streamed_->image(), *chain_.labels}) : std::nullopt;
    return measured(streamed_->streamer(), labels, streamed_->kept(name), scale);
  }
  const KeptImage& of = kept(name);
  objects::Measures found(chain_.labels.value_or(1), of.image.channels());
  objects::measure(workspace_, chain_.labels ? image().planes.data() : nullptr,
                   filters::straight(workspace_, of.image), 0, scale, of.hole, found);
  return found;
}

const KeptImage& PageWork::kept(const std::string& name) const {
  if (!kept_.contains(name))
    throw filters::FilterError(name +
                               " has other pages than the image; keep one after project, and name that");
  return kept_.at(name);
}

void PageWork::combine(const KeptImage& other, filters::Operation operation) {
  image_ = filters::combine(workspace_, image(), hole(), other.image, other.hole, operation);
  note_combined(operation);
}

void PageWork::combine(const LazyKept& other, filters::Operation operation) {
  streamed_.value().combine(other, operation);
  note_combined(operation);
}

void PageWork::combine_with_kept(const std::string& name, filters::Operation operation) {
  streamed_ ? combine(streamed_->kept(name), operation) : combine(kept(name), operation);
}

void PageWork::note_combined(filters::Operation operation) {
  const bool picks = operation == filters::Operation::min || operation == filters::Operation::max;
  chain_.add({.samples = picks ? Samples::alike : Samples::changed, .name = "combine"});
  chain_.is_combined |= !picks;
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
  if (streamed_) {
    context.labels = streamed_->apply(stage, context.open_file);
  } else {
    context.hole = hole();
    image_ = stage.apply(context, std::move(image()));
  }
  chain_.add(stage);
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
      naming_errors(stages[0]->name, [&] { apply_one(*stages[0], context); });
      const bool has_backdrop = streamed_ ? streamed_->has_kept(kBackdrop) : kept_.contains(kBackdrop);
      if (stages[0]->scope == Scope::moved && has_backdrop) keep(kBackdrop);
    }
    stages = stages.subspan(uses_tiles ? tiled : 1);
  }
}

bool PageWork::gains_from_tiles() const {
  return !streamed_ && !workspace_.stream().is_gpu() && !page_.metadata.no_data &&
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

void PageWork::apply_one(const Stage& given_stage, StageContext& context) {
  if (given_stage.makes_labels) return make_labels(given_stage, context);
  const std::optional<Stage> of_shrunk = page_.shrink > 1 && !chain_.is_filtered
                                             ? std::optional(on_shrunk(given_stage, page_, placement_))
                                             : std::nullopt;
  const Stage& asked = of_shrunk ? *of_shrunk : given_stage;
  const bool is_all_ids = page_.metadata.exr && page_.format.type == SampleType::uint32;
  const ImageSize size = streamed_ || image_ ? shape().size : format_.size;
  const Stage* move = asked.as_move ? asked.as_move(size, is_all_ids) : nullptr;
  const Stage& stage = move != nullptr ? *move : asked;
  if (must_move_stored(stage)) return move_wide_samples(stage, context);
  streamed_ ? void(streamed_->apply(stage, context.open_file)) : apply_whole(stage, context);
  chain_.add(stage);
}

void PageWork::apply_whole(const Stage& stage, StageContext& context) {
  const bool resamples = stage.scope == Scope::moved;
  const filters::AnyFilter filter = [&](filters::Image given) {
    if (!resamples) return stage.apply(context, std::move(given));
    given.planes.insert(given.planes.end(), id_pieces_.begin(), id_pieces_.end());  // as extra channels
    filters::Image moved = stage.apply(context, std::move(given));
    std::ranges::move(std::span(moved.planes).last(id_pieces_.size()), id_pieces_.begin());
    moved.planes.resize(moved.planes.size() - id_pieces_.size());
    return moved;
  };
  image_ = filter_around_holes(workspace_, stage, filter, std::move(image()), no_data(),
                               [&](const char* warning) { losses_.emplace(warning); });
}

bool PageWork::must_move_stored(const Stage& stage) const {
  const bool exceeds_float = sample_bytes(format_.type) >= 4 && format_.type != SampleType::float32;
  return stage.samples == Samples::kept && exceeds_float && !chain_.is_filtered;
}

void PageWork::move_wide_samples(const Stage& stage, StageContext& context) {
  if (streamed_) {
    streamed_->move_stored(stage);
    format_.size = shape().size;
    placement_ = placement();
    return;
  }
  filters::Image moved = workspace_.upload(in_pieces(format_.size, pixel_bytes(format_)), pixels_.data());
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
    const auto [size, channels, colours, has_alpha] = shape();
    now = {size, channels, colours, has_alpha, format_.is_premultiplied, format_.type};
  }
  Losses losses = page_.losses;
  OutputPage page =
      describe_output(page_, chain_, now, chain_.is_filtered ? placement() : placement_, options, losses);
  losses_.insert(losses.begin(), losses.end());
  return page;
}

void PageWork::require_readable() const {
  if (!streamed_) return;
  const RowSource rows = streamed_->stored_rows();
  for (int y = 0; y < format_.size.height; ++y) rows(y, 1);
}

void PageWork::save(ImageWriter& writer, const SaveOptions& options, const Observer& observe) {
  OutputPage page = output_page(options);
  Rounding rounding(page, chain_, *options.format);
  const Losses losses = streamed_ ? save_streamed(writer, page, rounding, observe)
                                  : save_whole(writer, page, options, rounding, observe);
  losses_.insert(losses.begin(), losses.end());
  rounding.report(losses_);
}

Buffer<std::byte> PageWork::stored(filters::Workspace& workspace, const filters::Image& part,
                                   const PixelFormat& format, Rounding& rounding) const {
  if (!chain_.labels) return rounding.stored(workspace, part);
  return download_labels(workspace, conform(workspace, part, format), with_size(format, part.size()));
}

Losses PageWork::save_whole(ImageWriter& writer, OutputPage& page, const SaveOptions& options,
                            Rounding& rounding, const Observer& observe) {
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
  const Buffer<std::byte> pixels =
      is_on_host_as(format) ? pixels_ : stored(workspace_, image(), format, rounding);
  Losses losses = writer.add_page(page, pixels.data());
  if (observe) observe({format, pixels.data()});
  return losses;
}

Losses PageWork::save_streamed(ImageWriter& writer, const OutputPage& page, Rounding& rounding,
                               const Observer& observe) {
  const PixelFormat& format = page.format;
  const StreamedImage& streamed = streamed_.value();
  const auto store = [&](filters::Workspace& workspace, const filters::Image& part) {
    return stored(workspace, part, format, rounding);
  };
  const RowSource rows = is_on_host_as(format) ? streamed.stored_rows() : streamed.rows(format, store);
  if (!observe) return writer.add_page(page, rows);
  Overview overview(format);
  Losses losses = writer.add_page(page, [&](int top, int count) {
    const std::uint8_t* const pixels = rows(top, count);
    overview.add({0, top, format.size.width, count}, pixels);
    return pixels;
  });
  observe(overview.view());
  return losses;
}

bool PageWork::save_on_gpu(GpuJpeg* nvjpeg, const WriterSetup& setup) {
  const OutputPage page = output_page(setup.options);
  if (nvjpeg == nullptr && (is_on_host_as(page.format) || !is_worth_launches(page.format.size))) return false;
  require_room(page.format, *setup.options.format);
  const Buffer<std::byte> pixels = workspace_.allocate(page.format.bytes());
  Rounding rounding(page, chain_, *setup.options.format);
  const filters::Image result = rounding.conformed(workspace_, image());
  rounding.report(losses_);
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
