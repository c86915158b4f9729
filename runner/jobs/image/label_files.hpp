#pragma once

// Labels are saved as their numbers, or not at all.
#include "kernels/filters/workspace.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

/// A page has more labels than uint16 holds, so all pages must be saved again with `is_wide`.
struct NeedsWideLabels : std::exception {};

bool needs_wide_labels(const SaveOptions& asked, int count);

/// `asked`, with a depth. Throws ImageError if that cannot hold `count` labels.
SaveOptions options_for_labels(SaveOptions asked, int count, bool is_wide);

/// `labels` conforms to `format`.
Buffer<std::byte> download_labels(filters::Workspace& workspace, const filters::Image& labels,
                                  const PixelFormat& format);

}  // namespace gridkiln
