#include "runner/jobs/image/streaming/streamed_image.hpp"

#include <cmath>

#include "runner/base/files/paths.hpp"
#include "runner/jobs/image/holes.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/streaming/borders.hpp"
#include "runner/jobs/image/streaming/lazy_spool.hpp"

namespace gridkiln {
namespace {

/// A margin's values are not those of the whole image, and must not be taken for false holes.
filters::Image with_nan_around(filters::Workspace& workspace, const filters::Image& image, Rect part) {
  const auto [width, height] = image.size();
  return filters::pad(workspace, cut_out(workspace, image, part),
                      {part.x, width - part.x - part.width, part.y, height - part.y - part.height},
                      Border::zero, {NAN});
}

}  // namespace

StreamedImage::StreamedImage(Streamer& streamer, const LazyPixels& pixels, int bits,
                             const filters::Placement& placement, std::optional<float> no_data)
    : streamer_(&streamer),
      pixels_(pixels),
      bits_(bits),
      no_data_(no_data),
      image_(as_image(pixels, bits, placement)) {}

filters::Hole StreamedImage::hole() const { return hole_for(no_data_, image_.shape.has_alpha); }

int StreamedImage::apply(const Stage& stage,
                         const std::function<ImageOpener(const std::string& path)>& open_file) {
  const ImageSize before = image_.shape.size;
  const filters::ImageShape shape = stage.output_shape(image_.shape);
  if (would_repeat_shrinking(stage, shape.size)) {
    image_ = spooled(*streamer_, image_);
    shrink_ = 1;
  }
  PartsContext context{*streamer_, [&](const std::string& path) {
                         return lazy_still(*streamer_, open_file(path), 0, display_path(path)).image;
                       }};
  if (!stage.by_parts) {
    image_ = through_window(stage);
  } else if (stage.makes_labels) {
    image_ = stage.by_parts(context, with_nan_in_holes());
    no_data_.reset();
    shrink_ = 1;
  } else if (minds_holes(stage, no_data_, shape.has_alpha, std::bind_front(&Streamer::warn, streamer_))) {
    image_ =
        stage.scope == Scope::moved ? resampled_around_holes(stage, context) : keeping_holes(stage, context);
  } else {
    image_ = stage.by_parts(context, image_);
  }
  image_.shape = shape;
  note_size(stage, before);
  return context.labels;
}

bool StreamedImage::would_repeat_shrinking(const Stage& stage, ImageSize after) const {
  constexpr double kWorthAFile = 4;  // below that the file would be large, and little is repeated
  if (shrink_ < kWorthAFile) return false;
  const ImageSize now = image_.shape.size;
  if (stage.parts_needs.rescales) return after.width > now.width || after.height > now.height;
  // A wide border repeats the image, and a wide margin the neighbouring tiles.
  const ImageSize tile = streamer_->tile();
  return after.pixels() > 2 * now.pixels() ||
         2 * margin_of(stage, hole().exists) > std::min(tile.width, tile.height);
}

void StreamedImage::note_size(const Stage& stage, ImageSize before) {
  if (!stage.parts_needs.rescales) return;
  const double times = shrink_between(before, image_.shape.size);
  streamer_->note_shrink(times);
  shrink_ = std::max(shrink_ * times, 1.0);
}

LazyImage StreamedImage::with_nan_in_holes() const {
  return filtered(image_, [hole = hole()](filters::Workspace& workspace, filters::Image part) {
    return for_levels(workspace, std::move(part), hole);
  });
}

LazyImage StreamedImage::resampled_around_holes(const Stage& stage, PartsContext& context) const {
  const float no_data = no_data_.value();
  LazyImage split = filtered(image_, [=](filters::Workspace& workspace, const filters::Image& part) {
    return filters::split_by_holes(workspace, part, no_data);
  });
  split.shape.channels = split.shape.colours = 3 * image_.shape.channels;
  return filtered(stage.by_parts(context, split),
                  [no_data, colours = image_.shape.colours, streamer = streamer_](
                      filters::Workspace& workspace, const filters::Image& means) {
                    filters::WithHoles joined = filters::rejoin_resampled(workspace, means, no_data);
                    if (joined.has_false_holes) streamer->warn(kFalseHoles);
                    joined.image.colours = colours;
                    return joined.image;
                  });
}

LazyImage StreamedImage::keeping_holes(const Stage& stage, PartsContext& context) const {
  StreamedImage before = *this;
  before.image_ = remembering(image_);
  return {image_.shape, image_.placement,
          [stage, given = before.image_, result = stage.by_parts(context, before.with_nan_in_holes()),
           no_data = no_data_, streamer = streamer_](TileWork& work, Rect box) {
            return filter_around_holes(
                work.workspace, stage,
                [&](const filters::Image& /*filled*/) { return result.part(work, box); },
                given.part(work, box), no_data, std::bind_front(&Streamer::warn, streamer));
          }};
}

LazyImage StreamedImage::through_window(const Stage& stage) const {
  const bool has_holes = hole().exists;
  const auto filter = [own = stage.for_stack ? with_own_levels(stage) : stage, has_holes, no_data = no_data_,
                       streamer = streamer_](filters::Workspace& tile_space, filters::Image around,
                                             Rect part) {
    StageContext context{tile_space, nullptr};
    const filters::AnyFilter apply = [&](filters::Image given) {
      given = own.apply(context, std::move(given));
      return has_holes && given.size() != size_of(part) ? with_nan_around(tile_space, given, part) : given;
    };
    naming_errors(own.name, [&] {
      around = filter_around_holes(tile_space, own, apply, std::move(around), no_data,
                                   std::bind_front(&Streamer::warn, streamer));
    });
    return around;
  };
  return windowed(image_, margin_of(stage, has_holes), stage.wraps, filter);
}

Stage StreamedImage::with_own_levels(const Stage& stage) const {
  const LazyImage image = with_nan_in_holes();
  Stage own = stage.for_stack([&](const auto& count) {
    streamer_->for_each_tile(
        image.shape.size, [&](TileWork& work, Rect tile) { count(work.workspace, image.part(work, tile)); });
  });
  own.name = stage.name;
  return own;
}

void StreamedImage::move_stored(const Stage& stage) {
  const PixelFormat pieces = in_pieces(pixels_.format.size, pixel_bytes(pixels_.format));
  PartsContext context{*streamer_, nullptr};
  const LazyImage moved = stage.by_parts(context, as_image({pieces, pixels_.read}, 0, image_.placement));
  pixels_ = as_pixels(moved, with_size(pixels_.format, moved.shape.size),
                      [=](filters::Workspace& workspace, const filters::Image& part) {
                        return download_stored(workspace, part, with_size(pieces, part.size()));
                      });
  image_ = as_image(pixels_, bits_, moved.placement);
  note_size(stage, pieces.size);
}

void StreamedImage::keep(const std::string& name, objects::SampleScale stored) {
  image_ = remembering(image_);
  kept_.insert_or_assign(name, LazyKept{image_, hole(), stored, shrink_});
}

void StreamedImage::combine(const LazyKept& other, filters::Operation operation) {
  filters::require_combinable(image_.shape, other.image.shape);
  shrink_ = std::max(shrink_, other.shrink);
  image_.part = [image = image_, hole = hole(), other, operation](TileWork& work, Rect box) {
    filters::Image part = image.part(work, box);  // first, since it makes a kept image with a margin
    return filters::combine(work.workspace, std::move(part), hole, other.image.part(work, box), other.hole,
                            operation);
  };
}

RowSource StreamedImage::rows(
    const PixelFormat& format,
    std::function<Buffer<std::byte>(filters::Workspace&, filters::Image)> store) const {
  return streamer_->rows_of(as_pixels(image_, format, std::move(store)));
}

}  // namespace gridkiln
