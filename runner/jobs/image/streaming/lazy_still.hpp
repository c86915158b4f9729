#pragma once

#include "kernels/filters/hole.hpp"
#include "kernels/objects/measure.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/streaming/lazy_image.hpp"

namespace gridkiln {

class Streamer;

/// An image that a later step of a streamed page reads beside its own.
struct LazyKept {
  LazyImage image;
  filters::Hole hole = {};
  objects::SampleScale stored = {};
  double shrink = 1;  // a part is made from one whose sides are so many times as long
};

/// A page of another file, as `read_upright` gives it, for as long as the streamer stays at its own page. It
/// is held whole if its format leaves no choice. `name` goes before its errors.
LazyKept lazy_still(Streamer& streamer, const ImageOpener& open, int number, const std::string& name);

}  // namespace gridkiln
