#pragma once

#include <map>

#include "kernels/filters/combine.hpp"
#include "runner/jobs/image/filters/stage.hpp"
#include "runner/jobs/image/rounding.hpp"
#include "runner/jobs/image/streaming/streamer.hpp"

namespace gridkiln {

/// How far a stage reads around a part. Holes are first filled from as far again.
inline int margin_of(const Stage& stage, bool has_holes) {
  return has_holes ? 2 * stage.margin : stage.margin;
}

/// What a page has in place of its samples when it is streamed. A step only adds to the recipe, and each save
/// makes a pass. `whole_page_step` must find none of the steps.
class StreamedImage {
 public:
  /// `pixels` are upright. `no_data` is as filters see it.
  StreamedImage(Streamer& streamer, const LazyPixels& pixels, int bits, const filters::Placement& placement,
                std::optional<float> no_data);

  [[nodiscard]] const LazyImage& image() const { return image_; }

  /// A stage that needs the page's levels makes its passes at once.
  void apply(const Stage& stage, filters::Workspace& workspace);
  /// Moves the stored samples themselves, which no stage may have changed yet.
  void move_stored(const Stage& stage);

  void keep(const std::string& name) { kept_.insert_or_assign(name, image_ = remembering(image_)); }
  void combine(const std::string& name, filters::Operation operation);

  [[nodiscard]] RowSource stored_rows() const { return streamer_->rows_of(pixels_); }
  /// `rounding` must outlive them.
  [[nodiscard]] RowSource rounded_rows(const PixelFormat& format, Rounding& rounding) const;

 private:
  [[nodiscard]] filters::Hole hole_of(const LazyImage& image) const;
  Stage with_own_levels(const Stage& stage, filters::Workspace& workspace) const;

  Streamer* streamer_;
  LazyPixels pixels_;
  int bits_;
  std::optional<float> no_data_;
  LazyImage image_;
  std::map<std::string, LazyImage> kept_;
};

}  // namespace gridkiln
