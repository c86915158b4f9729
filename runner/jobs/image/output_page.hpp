#pragma once

// What is true of a page after its chain: its format, its palette and its metadata.
#include <algorithm>

#include "runner/formats/image/image_writer.hpp"
#include "runner/jobs/image/filters/stage.hpp"

namespace gridkiln {

/// What the stages so far have made of a page's samples.
struct ChainEffect {
  bool is_filtered = false;  // they have been float32
  Samples samples = Samples::kept;
  bool picks_channels = false;
  int srgb_encodings = 0;

  void add(const Stage& stage) {
    is_filtered = true;
    samples = std::min(samples, stage.samples);
    picks_channels |= stage.samples == Samples::picked;
    srgb_encodings += stage.srgb_encodings;
  }
};

/// The page's no-data value as filters see it. It must have one.
float hole_level(const Page& page);

/// `now` is the result's format, with the source's type. The page refers to `source`.
OutputPage describe_output(const Page& source, const ChainEffect& chain, const PixelFormat& now,
                           const filters::Placement& placement, const SaveOptions& options, Losses& losses);

}  // namespace gridkiln
