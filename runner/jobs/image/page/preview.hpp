#pragma once

#include "runner/report/picture.hpp"

namespace gridkiln::report {

/// The first page of an image file, as a screen can show it.
struct Preview {
  Picture picture;  // none if the file cannot be shown
  std::string caption;
  Picture icon = {};
};

/// Shows the stored values, with no colour conversion. Samples of more than 8 bits that would be dark, flat
/// or clipped are stretched, and the caption says so. Alpha shows as a chequerboard, NaN and infinity as
/// magenta. A failure gives a missing preview.
Preview make_preview(const PixelView& page, int page_count, bool with_icon);

Preview missing_preview(const std::exception& error);

}  // namespace gridkiln::report
