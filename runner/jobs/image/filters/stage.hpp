#pragma once

#include <functional>
#include <string>

#include "kernels/filters/geometry.hpp"
#include "kernels/filters/hole.hpp"
#include "kernels/filters/image.hpp"
#include "kernels/filters/tone.hpp"
#include "kernels/filters/workspace.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/streaming/lazy_image.hpp"

namespace gridkiln {

struct StageContext {
  filters::Workspace& workspace;
  std::function<filters::Image(const std::string& path)> load_image;
  std::function<ImageOpener(const std::string& path)> open_file =
      nullptr;              // in its place, if the page is streamed
  filters::Hole hole = {};  // of the page, for a stage that makes labels
  int labels = 0;           // how many that stage has made
};

class Streamer;

/// The same for a page that is streamed.
struct PartsContext {
  Streamer& streamer;
  std::function<LazyImage(const std::string& path)> open_image;
  int labels = 0;
};

/// What a streamed stage needs beyond a tile and its margin.
struct PartsNeeds {
  int images = 0;         // of a tile's size
  int files = 0;          // that it reads beside the page
  int rows = 0;           // of the whole width, which it takes at a time as one channel of floats
  bool rescales = false;  // its pixels stand for more or less of the page than those before
  bool is_oblique = false;
};

/// What a pixel of a stage's result depends on.
enum class Scope : std::uint8_t {
  window,  ///< The input within the stage's margin of the same place, with its border.
  moved,   ///< The input around another place.
  image,   ///< The whole page.
  stack    ///< All pages.
};

/// What a stage makes of the samples that it reads, from the greatest change to the least.
enum class Samples : std::uint8_t {
  changed,
  alike,     ///< Others on the same scale, so that a calibration still holds.
  averaged,  ///< Weighted means, within each channel.
  picked,    ///< Those of other channels.
  kept       ///< Each of its own is one of them, or 0.
};

/// A filter with its settings. It may run on several threads at once.
struct Stage {
  std::function<filters::Image(StageContext&, filters::Image)> apply = nullptr;

  /// Throws FilterError, as `apply` would, for channels or a size that it cannot make.
  std::function<filters::ImageShape(filters::ImageShape)> output_shape = std::identity{};
  Scope scope = Scope::window;
  int margin = 0;
  Samples samples = Samples::changed;
  int srgb_encodings = 0;     // -1 if it decodes that curve
  bool wraps = false;         // its border is the opposite edge
  bool picks_values = false;  // each result is one of the samples that it reads, or 0
  bool makes_labels = false;
  int scratch_per_pixel = 0;  // bytes, beyond a few planes
  /// A stage that keeps its samples, if that does the same to a page of this size. `is_all_ids` tells that no
  /// channel of the page is a colour or alpha.
  std::function<const Stage*(ImageSize size, bool is_all_ids)> as_move = nullptr;
  /// Of a stage that resamples: the same, from a part of the image to a given size.
  std::function<Stage(const filters::Part&, ImageSize)> of_part = nullptr;
  /// The same for a page that is streamed, unless a window or `for_stack` serves. A stage of the whole image
  /// is shown its holes as NaN, and may make passes at once.
  std::function<LazyImage(PartsContext&, const LazyImage&)> by_parts = nullptr;
  PartsNeeds parts_needs = {};
  /// Of a stage that needs only the levels of its scope: the stage for each of these pages, or parts of one.
  /// With the stack for its scope, it has no `apply`.
  std::function<Stage(const filters::Pages&)> for_stack = nullptr;
  std::string name = {};
};

template <class Work>
void naming_errors(const std::string& step, Work work) {
  try {
    work();
  } catch (const filters::FilterError& error) {
    throw ImageError(step + ": " + error.what());
  }
}

}  // namespace gridkiln
