#include "runner/jobs/image/streaming/streamed_image.hpp"

#include <cmath>

#include "runner/jobs/image/holes.hpp"
#include "runner/jobs/image/projection.hpp"
#include "runner/jobs/image/stored_samples.hpp"
#include "runner/jobs/image/streaming/borders.hpp"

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

filters::Hole StreamedImage::hole_of(const LazyImage& image) const {
  return hole_for(no_data_, image.shape.has_alpha);
}

void StreamedImage::apply(const Stage& stage, filters::Workspace& workspace) {
  const filters::ImageShape shape = stage.output_shape(image_.shape);
  if (stage.by_parts) return void(image_ = stage.by_parts(image_));
  const bool has_holes = hole_of(image_).exists;
  const auto filter = [own = stage.for_stack ? with_own_levels(stage, workspace) : stage, has_holes,
                       no_data = no_data_, streamer = streamer_](filters::Workspace& tile_space,
                                                                 filters::Image around, Rect part) {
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
  image_ = windowed(image_, margin_of(stage, has_holes), stage.wraps, filter);
  image_.shape = shape;
}

Stage StreamedImage::with_own_levels(const Stage& stage, filters::Workspace& workspace) const {
  std::mutex counting;
  Stage own = stage.for_stack(workspace, [&](const auto& count) {
    streamer_->for_each_tile(image_.shape.size, [&](TileWork& work, Rect tile) {
      const filters::Image part = for_levels(work.workspace, image_.part(work, tile), hole_of(image_));
      work.workspace.stream().wait();  // it is counted on another stream
      const std::scoped_lock lock(counting);
      count(part);
    });
  });
  own.name = stage.name;
  return own;
}

void StreamedImage::move_stored(const Stage& stage) {
  const PixelFormat pieces = in_pieces(pixels_.format.size, pixel_bytes(pixels_.format));
  const LazyImage moved = stage.by_parts(as_image({pieces, pixels_.read}, 0, image_.placement));
  pixels_ = as_pixels(moved, with_size(pixels_.format, moved.shape.size),
                      [=](filters::Workspace& workspace, const filters::Image& part) {
                        return download_stored(workspace, part, with_size(pieces, part.size()));
                      });
  image_ = as_image(pixels_, bits_, moved.placement);
}

void StreamedImage::combine(const std::string& name, filters::Operation operation) {
  const LazyImage& other = kept_.at(name);
  if (other.shape.size != image_.shape.size ||
      (other.shape.colours != 1 && other.shape.colours != image_.shape.colours))
    throw filters::FilterError("it is " + shape_text(other.shape) + ", and the image is " +
                               shape_text(image_.shape));
  image_.part = [image = image_, hole = hole_of(image_), other, other_hole = hole_of(other), operation](
                    TileWork& work, Rect box) {
    filters::Image part = image.part(work, box);  // first, since it makes the other with a margin
    return filters::combine(work.workspace, std::move(part), hole, other.part(work, box), other_hole,
                            operation);
  };
}

RowSource StreamedImage::rounded_rows(const PixelFormat& format, Rounding& rounding) const {
  return streamer_->rows_of(as_pixels(image_, format, std::bind_front(&Rounding::stored, &rounding)));
}

}  // namespace gridkiln
