#include "runner/jobs/image/output_page.hpp"

#include <cmath>
#include <utility>

namespace gridkiln {
namespace {

void set_srgb_curve(ColourSpace& colour, bool is_encoded, Losses& losses) {
  if (!colour.profile.empty() || !colour.cicp.empty())
    losses.emplace_back("the colour profile is for another curve than the result has; it is dropped");
  colour = {.gamma = is_encoded ? 0.45455 : 1, .primaries = colour.primaries, .is_bands = colour.is_bands};
  if (is_encoded && has_srgb_primaries(colour)) colour.srgb_intent = 0;
}

/// What the holes are saved as, unless no sample can have been one.
double saved_no_data(const Page& source, const ChainEffect& chain, const OutputPage& page, Losses& losses) {
  const double no_data = *source.metadata.no_data;
  const SampleType before = source.format.type;
  const SampleType type = page.format.type;
  if (page.is_bilevel) return no_data / UINT8_MAX;
  if (type == before && (!chain.is_filtered || (chain.samples == Samples::kept && source.bits == 0)))
    return no_data;
  const double level = no_data / full_scale(before);
  if (is_whole(before) && as_stored(level, before) != level) return no_data;
  const float hole = hole_level(source);
  const double saved = as_stored(hole, type);
  if (is_whole(type) && !(std::abs(saved - hole) <= 1 / full_scale(type) + 0x1p-23))
    losses.push_back("a depth of " + type_name(type) +
                     " cannot hold its no-data value, so other samples may pass for holes");
  return is_whole(type) ? std::round(saved * full_scale(type)) : saved;
}

Change change_of(const Page& source, const ChainEffect& chain, const OutputPage& page) {
  const bool keeps_scale = source.keeps_scale && page.format.type == source.format.type;
  Change change{.before = source.format,
                .after = page.format,
                .to_source = page.placement.to_source,
                .keeps_values = keeps_scale && chain.samples == Samples::kept,
                .keeps_scale = keeps_scale && chain.samples != Samples::changed,
                .keeps_bands = !chain.picks_channels && page.format.channels == source.format.channels,
                .recolours = source.was_converted || chain.srgb_encodings != 0,
                .is_bilevel = page.is_bilevel,
                .has_palette = !page.palette.empty()};
  change.before.size = source.full_size.value_or(source.format.size);
  return change;
}

}  // namespace

float hole_level(double no_data, SampleType type, int bits) {
  const double level = no_data / full_scale(type);
  if (!is_whole(type)) return static_cast<float>(as_stored(level, type));
  const double steps = std::ldexp(1.0, bits) - 1;
  return static_cast<float>(bits == 0 ? level : std::nearbyint(level * steps) / steps);
}

float hole_level(const Page& page) { return hole_level(*page.metadata.no_data, page.format.type, page.bits); }

OutputPage describe_output(const Page& source, const ChainEffect& chain, const PixelFormat& now,
                           const filters::Placement& placement, const SaveOptions& options, Losses& losses) {
  const ImageFormat& format = *options.format;
  OutputPage page{.format = now, .source = &source, .placement = placement};
  page.holds_labels = chain.labels.has_value();
  page.format.type = options.depth.value_or(now.type);
  if (chain.samples == Samples::kept && page.format.type == now.type && !source.palette.empty()) {
    const bool is_plain = now.type == SampleType::uint8 && now.channels == 1;
    if (format.holds(is_plain ? Feature::palette : Feature::any_palette)) page.palette = source.palette;
    if (page.palette.empty())
      losses.push_back(format.name + " cannot hold its palette; the indices are saved as gray");
  }
  if (page.palette.empty()) page.format = fit_to_format(page.format, format, losses);
  page.is_bilevel = source.bits == 1 && !chain.is_filtered && !options.depth && page.format.channels == 1;

  Metadata metadata = source.metadata;
  if (chain.srgb_encodings != 0) set_srgb_curve(metadata.colour, chain.srgb_encodings > 0, losses);
  if (options.strips_metadata) metadata.strip();
  if (metadata.no_data) metadata.no_data = saved_no_data(source, chain, page, losses);
  page.metadata = updated(std::move(metadata), change_of(source, chain, page), format, losses);
  const auto& [origin, display, to_source] = placement;
  if (source.metadata.exr && !format.holds(Feature::windows) &&
      (origin.x != display.x || origin.y != display.y ||
       ImageSize{display.width, display.height} != now.size))
    losses.push_back(format.name + " cannot hold a display window; the data window is saved");
  return page;
}

}  // namespace gridkiln
