#include "runner/jobs/image/page_work.hpp"

#include <fmt/format.h>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/geometry.hpp"
#include "kernels/filters/no_data.hpp"
#include "kernels/filters/tone.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/formats/image/jpeg_segments.hpp"

namespace gridkiln {
namespace {

std::size_t sample_count(const PixelFormat& format) { return format.size.pixels() * format.channels; }

filters::Image turned_upright(filters::Workspace& workspace, filters::Image image, int orientation) {
  constexpr std::array kDegrees{0, 0, 180, 180, 90, 90, 270, 270};
  if (orientation > 2)
    image = filters::rotate(workspace, std::move(image), kDegrees[orientation - 1], Border::clamp);
  const bool is_mirrored = orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7;
  return is_mirrored ? filters::flip(workspace, std::move(image), filters::Axis::x) : image;
}

/// Float32 holds 16 bits exactly, so wider samples are moved in pieces of that size.
PixelFormat in_pieces(ImageSize size, std::size_t pixel_bytes) {
  const auto pieces = static_cast<int>(pixel_bytes / 2);
  return {.size = size, .channels = pieces, .colours = pieces, .type = SampleType::uint16};
}

/// Drops or repeats channels, and gives alpha the form, as `format` has them.
filters::Image conform(filters::Workspace& workspace, filters::Image image, const PixelFormat& format) {
  image = (format.is_premultiplied ? filters::premultiplied : filters::straight)(workspace, std::move(image));
  if (format.channels == image.channels() && format.colours == image.colours) return image;
  std::vector<filters::Plane> planes;
  planes.reserve(format.channels);
  for (int colour = 0; colour < format.colours; ++colour)
    planes.push_back(image.planes[image.colours < 3 ? 0 : colour]);
  if (format.has_alpha) planes.push_back(image.planes[image.colours]);
  image.planes = std::move(planes);
  return image;
}

}  // namespace

filters::Image upload_stored(filters::Workspace& workspace, const PixelFormat& format, int bits,
                             const void* pixels) {
  // Stretching 1, 2 or 4 bits over 8 is exact; stretching 12 over 16 is not.
  const bool is_stretched = bits != 0 && 8 * sample_bytes(format.type) % bits != 0;
  if (is_kernel_type(format.type) && !is_stretched) return workspace.upload(format, pixels);
  PixelFormat floats = format;
  floats.type = SampleType::float32;
  const Buffer<std::byte> converted = workspace.allocate_host(floats.bytes());
  convert_to_float(pixels, format.type, sample_count(format), is_stretched ? bits : 0,
                   reinterpret_cast<float*>(converted.data()));
  filters::Image image = workspace.upload(floats, converted.data());
  workspace.settle();
  return image;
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

bool PageWork::read_on_gpu(GpuJpeg& codec, std::string_view file) {
  if (page_.was_converted || !is_ordinary_jpeg(file)) return false;
  const Buffer<std::byte> decoded = workspace_.allocate(format_.bytes());
  if (!codec.decode(file, format_, decoded.data())) return false;
  image_ = turned_upright(workspace_, workspace_.adopt(format_, decoded), page_.orientation);
  note_upright();
  return true;
}

void PageWork::note_upright() {
  const ImageSize stored = format_.size;
  const ImageSize full = page_.full_size.value_or(stored);
  placement_.to_source = {.xx = 1.0 * full.width / stored.width, .yy = 1.0 * full.height / stored.height};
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

void PageWork::apply(const Stage& stage, StageContext& context) {
  const bool exceeds_float = sample_bytes(format_.type) >= 4 && format_.type != SampleType::float32;
  if (stage.samples == Samples::kept && exceeds_float && !is_filtered_)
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
  const bool has_holes = page_.metadata.no_data && stage.samples != Samples::kept &&
                         (stage.samples == Samples::averaged || !resamples);
  const auto no_data = static_cast<float>(page_.metadata.no_data.value_or(0) / full_scale(format_.type));
  if (!has_holes || image().has_alpha) {
    if (has_holes) losses_.emplace("it has alpha, so filters take its no-data value for a value");
    image_ = filter(std::move(image()));
  } else if (stage.samples == Samples::averaged) {
    image_ = filters::weigh_around_holes(workspace_, image(), no_data, filter, resamples);
  } else {
    image_ = filters::keep_holes(workspace_, image(), no_data, filter, stage.margin);
  }
  is_filtered_ = true;
  keeps_values_ &= stage.samples == Samples::kept;
  srgb_encodings_ += stage.srgb_encodings;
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

Metadata PageWork::metadata_as(SampleType type, Losses& losses) const {
  Metadata metadata = page_.metadata;
  if (ColourSpace& colour = metadata.colour; srgb_encodings_ != 0) {
    if (!colour.profile.empty() || !colour.cicp.empty())
      losses.emplace_back("the colour profile is for another curve than the result has; it is dropped");
    colour = {.gamma = srgb_encodings_ < 0 ? 1 : 0.45455,
              .primaries = colour.primaries,
              .is_bands = colour.is_bands};
    if (srgb_encodings_ > 0 && has_srgb_primaries(colour)) colour.srgb_intent = 0;
  }
  if (!metadata.no_data || (keeps_values_ && type == format_.type)) return metadata;
  // It becomes what the holes are saved as, unless no sample can have been one.
  const auto stored_as = [](double value, SampleType as) {
    double sample = 0;
    store_samples(std::array{value}, as, &sample);
    return sample_value(&sample, as, 0);
  };
  const double level = *metadata.no_data / full_scale(format_.type);
  if (is_whole(format_.type) && stored_as(level, format_.type) != level) return metadata;
  const double saved = stored_as(static_cast<float>(level), type);
  if (is_whole(type) && !(std::abs(saved - level) <= 1 / full_scale(type) + 0x1p-23))
    losses.push_back("a depth of " + type_name(type) +
                     " cannot hold its no-data value, so other samples may pass for holes");
  metadata.no_data = is_whole(type) ? std::round(saved * full_scale(type)) : saved;
  return metadata;
}

OutputPage PageWork::output_page(const SaveOptions& options) {
  PixelFormat wanted = format_;
  if (is_filtered_) {
    const filters::Image& now = image();
    wanted = {now.size(), now.channels(), now.colours, now.has_alpha, format_.is_premultiplied, format_.type};
  }
  wanted.type = options.depth.value_or(wanted.type);
  Losses losses = page_.losses;
  const ImageFormat& file_format = *options.format;
  OutputPage page{
      .format = wanted, .source = &page_, .placement = is_filtered_ ? image().placement : placement_};
  const bool keeps_values = keeps_values_ && wanted.type == format_.type;
  const bool holds_palette =
      file_format.name == "tiff" ||
      ((file_format.name == "png" || file_format.name == "gif" || file_format.name == "bmp") &&
       wanted.type == SampleType::uint8 && wanted.channels == 1);
  if (keeps_values && holds_palette) page.palette = page_.palette;
  if (keeps_values && !holds_palette && !page_.palette.empty())
    losses.push_back(file_format.name + " cannot hold its palette; the indices are saved as gray");
  if (page.palette.empty()) page.format = fit_to_format(wanted, file_format, losses);
  page.is_bilevel = page_.bits == 1 && !is_filtered_ && !options.depth && page.format.channels == 1;

  Metadata metadata = metadata_as(page.format.type, losses);
  if (options.strips_metadata) metadata.strip();
  Change change{page_.format, page.format, page.placement.to_source,
                keeps_values_ && page.format.type == format_.type && page_.bits == 0};
  change.before.size = page_.full_size.value_or(page_.format.size);
  page.metadata = updated(std::move(metadata), change, file_format, losses);
  const auto& [origin, display, to_source] = page.placement;
  if (page_.metadata.exr && file_format.name != "exr" &&
      (origin.x != display.x || origin.y != display.y ||
       ImageSize{display.width, display.height} != wanted.size))
    losses.push_back(file_format.name + " cannot hold a display window; the data window is saved");
  losses_.insert(losses.begin(), losses.end());
  return page;
}

/// A filter's overshoot and a scene's highlights are few. Many mean that the file counts in other units.
void PageWork::warn_of_clipping(const filters::Image& result, SampleType type) {
  if (is_whole(format_.type) || !is_whole(type)) return;
  const std::int64_t samples = result.size().pixels() * result.colours;
  const std::int64_t clipped =
      filters::count_clipped(workspace_, result, type >= SampleType::int8 && type <= SampleType::int32);
  if (10 * clipped > samples)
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
  if (pixels.size() == 0 || is_filtered_ || format != format_) {
    const filters::Image result = conform(workspace_, image(), format);
    warn_of_clipping(result, format.type);
    pixels = workspace_.allocate_host(format.bytes());
    if (is_kernel_type(format.type)) {
      filters::download(workspace_, result, format.type, pixels.data());
    } else {
      const Buffer<std::byte> floats = workspace_.allocate_host(sample_count(format) * sizeof(float));
      filters::download(workspace_, result, SampleType::float32, floats.data());
      convert_from_float(reinterpret_cast<const float*>(floats.data()), sample_count(format), format.type,
                         pixels.data());
    }
  }
  for (std::string& loss : writer.add_page(page, pixels.data())) losses_.insert(std::move(loss));
  if (observe) observe(format, pixels.data());
}

bool PageWork::save_on_gpu(GpuJpeg& codec, const WriterSetup& setup) {
  const OutputPage page = output_page(setup.options);
  const Buffer<std::byte> pixels = workspace_.allocate(page.format.bytes());
  filters::pack(workspace_, conform(workspace_, image(), page.format), SampleType::uint8, pixels.data());
  require_room(page.format, *setup.options.format);
  const std::optional<std::string> encoded =
      codec.encode(workspace_.stream(), page.format, pixels.data(),
                   {setup.options.quality.value_or(kDefaultQuality), jpeg_subsampling(page)});
  if (!encoded) return false;
  Losses losses;
  setup.file.write_at(0, with_metadata(*encoded, jpeg_segments(page.metadata, losses)));
  losses_.insert(losses.begin(), losses.end());
  return true;
}

}  // namespace gridkiln
