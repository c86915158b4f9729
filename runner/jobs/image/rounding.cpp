#include "runner/jobs/image/rounding.hpp"

#include <fmt/format.h>
#include <cmath>

#include "runner/jobs/image/holes.hpp"
#include "runner/jobs/image/stored_samples.hpp"

namespace gridkiln {
namespace {

std::int64_t count_stored(const void* pixels, const PixelFormat& format, double stored) {
  const double level = stored / full_scale(format.type);
  std::int64_t count = 0;
  for (std::size_t at = 0; at < sample_count(format); ++at)
    count += sample_value(pixels, format.type, at) == level ? 1 : 0;
  return count;
}

}  // namespace

Rounding::Rounding(const OutputPage& page, const ChainEffect& chain, const ImageFormat& file_format)
    : page_(page),
      is_summed_(chain.is_summed),
      may_clip_(is_whole(page.format.type) &&
                (!is_whole(page.source->format.type) || chain.is_summed || chain.is_combined)),
      looks_for_holes_(file_format.holds(Feature::geo) && page.metadata.no_data &&
                       std::isfinite(hole_level(*page.source))) {}

filters::Image Rounding::conformed(filters::Workspace& workspace, filters::Image part) {
  part = conform(workspace, std::move(part), page_.format);
  if (may_clip_) clipped_ += filters::count_clipped(workspace, part, is_signed_whole(page_.format.type));
  return part;
}

Buffer<std::byte> Rounding::stored(filters::Workspace& workspace, filters::Image part) {
  part = conformed(workspace, std::move(part));
  const PixelFormat format = with_size(page_.format, part.size());
  Buffer<std::byte> pixels = download_stored(workspace, part, format);
  // Rounding or clamping may make a hole of a value.
  if (looks_for_holes_ && !part.has_alpha)
    false_holes_ += count_stored(pixels.data(), format, page_.metadata.no_data.value()) -
                    filters::count_equal(workspace, part, hole_level(*page_.source));
  return pixels;
}

void Rounding::report(std::set<std::string>& losses) const {
  if (false_holes_ > 0) losses.emplace(kFalseHoles);
  // A filter's overshoot and a scene's highlights are few. Many mean that the file counts in other units.
  const std::int64_t samples = page_.format.size.pixels() * page_.format.colours;
  constexpr std::string_view kClipped =
      " samples lie beyond black or white, which are 0 and 1, and are clipped; scale them with linear or "
      "normalize, or save as float";
  // The first such page speaks for its file.
  const bool is_said =
      std::ranges::any_of(losses, [&](const std::string& loss) { return loss.ends_with(kClipped); });
  if (!is_said && 10 * clipped_ > (is_summed_ ? 0 : samples))
    losses.insert(fmt::format("{} of {}{}", clipped_.load(), samples, kClipped));
}

}  // namespace gridkiln
