#pragma once

#include <span>

#include "runner/jobs/image/page/object_sections.hpp"
#include "runner/report/picture.hpp"
#include "runner/store/manifest.hpp"

namespace gridkiln::report {

constexpr ImageSize kPreviewBox{440, 300};

/// 8-bit RGB that fits that box. Adds to the caption what it had to do.
Raster displayable(const PixelView& page, ImageSize shown, std::string& caption);

/// The first page of an image file, as a screen can show it.
struct Preview {
  Picture picture;  // none if the file cannot be shown
  std::string caption;
  Picture icon = {};
};

std::string caption_of(const PixelFormat& format, int page_count);

/// Shows the stored values, with no colour conversion. Samples of more than 8 bits that would be dark, flat
/// or clipped are stretched, and the caption says so. Alpha shows as a chequerboard, NaN and infinity as
/// magenta. A failure gives a missing preview.
Preview make_preview(const PixelView& page, int page_count, bool with_icon);

Preview missing_preview(const std::exception& error);

struct BeforeAndAfter {
  std::string item;
  Preview before;
  Preview after;
  Preview outlines = {};  // without a caption if there are no labels
};

/// `records` has one for each file of the batch, and the job's own. Files beyond the number of `inputs` have
/// vanished, and only their outputs are left.
std::string batch_page(const std::string& name, const Json& job_json, std::size_t inputs,
                       std::span<const Record> records, std::span<const BeforeAndAfter> samples,
                       std::span<const TableSummary> tables);

}  // namespace gridkiln::report
