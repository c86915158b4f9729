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
  bool has_stored_values = true;  // each is one of the file's, or 0
  bool is_summed = false;
  bool is_combined = false;       // by arithmetic with a second image
  std::optional<int> labels;      // the greatest, while the samples are those of `label`
  std::string spoiler_of_labels;  // the step that has since made something else of them

  void add(const Stage& stage) {
    is_filtered = true;
    samples = std::min(samples, stage.samples);
    picks_channels |= stage.samples == Samples::picked;
    srgb_encodings += stage.srgb_encodings;
    if (stage.samples == Samples::picked) spoil_labels(stage.name);
    if (stage.samples >= Samples::picked || stage.picks_values) return;
    has_stored_values = false;
    spoil_labels(stage.name);
  }

  void spoil_labels(const std::string& step) {
    if (labels) spoiler_of_labels = step;
    labels.reset();
  }
};

/// A no-data value as filters see it. The page must have one.
float hole_level(double no_data, SampleType type, int bits);
float hole_level(const Page& page);

/// `now` is the result's format, with the source's type. The page refers to `source`.
OutputPage describe_output(const Page& source, const ChainEffect& chain, const PixelFormat& now,
                           const filters::Placement& placement, const SaveOptions& options, Losses& losses);

}  // namespace gridkiln
