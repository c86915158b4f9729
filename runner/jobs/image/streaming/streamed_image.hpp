#pragma once

#include <map>

#include "kernels/filters/combine.hpp"
#include "runner/jobs/image/filters/stage.hpp"
#include "runner/jobs/image/streaming/lazy_objects.hpp"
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
  [[nodiscard]] Streamer& streamer() const { return *streamer_; }
  [[nodiscard]] filters::Hole hole() const;

  /// A stage that needs the whole page makes its passes at once, and so may one after a shrink. Gives the
  /// number of labels, if it makes any.
  int apply(const Stage& stage, const std::function<ImageOpener(const std::string& path)>& open_file);
  /// Moves the stored samples themselves, which no stage may have changed yet.
  void move_stored(const Stage& stage);

  void keep(const std::string& name, objects::SampleScale stored);
  [[nodiscard]] bool has_kept(const std::string& name) const { return kept_.contains(name); }
  [[nodiscard]] const LazyKept& kept(const std::string& name) const { return kept_.at(name); }
  void combine(const LazyKept& other, filters::Operation operation);

  [[nodiscard]] RowSource stored_rows() const { return streamer_->rows_of(pixels_); }
  /// `store` gives a part's samples in that format.
  [[nodiscard]] RowSource rows(
      const PixelFormat& format,
      std::function<Buffer<std::byte>(filters::Workspace&, filters::Image)> store) const;

 private:
  [[nodiscard]] LazyImage with_nan_in_holes() const;
  [[nodiscard]] Stage with_own_levels(const Stage& stage) const;
  [[nodiscard]] LazyImage through_window(const Stage& stage) const;
  [[nodiscard]] LazyImage resampled_around_holes(const Stage& stage, PartsContext& context) const;
  [[nodiscard]] LazyImage keeping_holes(const Stage& stage, PartsContext& context) const;
  /// Whether the stage's tiles would ask for the same pixels many times, each of which costs many more.
  [[nodiscard]] bool would_repeat_shrinking(const Stage& stage, ImageSize after) const;
  void note_size(const Stage& stage, ImageSize before);

  Streamer* streamer_;
  LazyPixels pixels_;
  int bits_;
  std::optional<float> no_data_;
  LazyImage image_;
  double shrink_ = 1;  // as in LazyKept
  std::map<std::string, LazyKept> kept_;
};

}  // namespace gridkiln
