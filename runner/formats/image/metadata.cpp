#include "runner/formats/image/metadata.hpp"

#include "runner/formats/image/profiles.hpp"

#include <utf8.h>
#include <algorithm>
#include <cmath>

namespace gridkiln {
namespace {

void update_photo_tags(Tags& photo, const Change& change, Losses& losses) {
  constexpr std::uint16_t kPixelsAcross = 40962;
  constexpr std::uint16_t kSensorResolution = 41486;
  for (const std::uint16_t of_the_encoding : {37121, 37122}) photo.erase(of_the_encoding);
  if (photo.contains(kPixelsAcross) || photo.contains(kPixelsAcross + 1)) {
    photo[kPixelsAcross] = Tag::of(Tag::longs, {1.0 * change.after.size.width});
    photo[kPixelsAcross + 1] = Tag::of(Tag::longs, {1.0 * change.after.size.height});
  }
  if (!change.moves()) return;
  const auto size =
      change.pixel_size({1 / photo.number(kSensorResolution), 1 / photo.number(kSensorResolution + 1)});
  for (const int axis : {0, 1}) {
    if (photo.erase(kSensorResolution + axis) != 0 && size)
      photo[kSensorResolution + axis] = Tag::of(Tag::rationals, {1 / (*size)[axis]});
  }
  if (photo.erase(37396) + photo.erase(41492) != 0)
    losses.emplace_back("Exif's place of the subject no longer holds; it is dropped");
}

void update_colour(ColourSpace& colour, const Change& change, Losses& losses) {
  colour.is_bands &= change.after.colours == change.before.colours;
  if (colour.profile.empty() || colour.profile.substr(std::min<std::size_t>(16, colour.profile.size()), 4) ==
                                    (change.shown_colours() < 3 ? "GRAY" : "RGB "))
    return;
  colour.profile.clear();
  losses.emplace_back("the colour profile is for other channels than the result has; it is dropped");
}

/// Exif knows only sRGB and "uncalibrated", which sends a viewer to the profile.
void update_exif_colour(Exif& exif, const ColourSpace& colour) {
  constexpr std::uint16_t kGamma = 42240;
  constexpr std::uint16_t kInteroperabilityIndex = 1;
  const bool is_srgb =
      colour.profile.empty() ? colour.srgb_intent.has_value() : colour.profile == srgb_profile();
  if (exif.photo.contains(Exif::kColourSpace))
    exif.photo[Exif::kColourSpace] = Tag::of(Tag::shorts, {is_srgb ? 1.0 : 65535.0});
  exif.photo.erase(kGamma);
  if (exif.interoperability.erase(kInteroperabilityIndex) != 0 && is_srgb)
    exif.interoperability[kInteroperabilityIndex] = Tag::of("R98");
}

/// Whether a viewer that assumes sRGB, or linear light in wide samples, would be wrong.
bool needs_tags(ColourSpace colour, SampleType type) {
  if (colour.gamma == 1 && (type == SampleType::half || sample_bytes(type) > 2)) colour.gamma.reset();
  return has_telling_tags(colour);
}

/// Says in the format's own way what it has no tag for.
void translate(Metadata& metadata, const ImageFormat& format, const Change& change) {
  using enum Feature;
  if (format.holds(profile) && !format.holds(colour_tags) && needs_tags(metadata.colour, change.after.type))
    metadata.colour.profile = profile_for(metadata.colour, change.shown_colours());
  if (format.holds(exif) && !format.holds(comment) && metadata.texts.contains("Comment") &&
      metadata.exif.image.emplace(Exif::kDescription, Tag::of(as_utf8(metadata.texts["Comment"]))).second)
    metadata.texts.erase("Comment");
}

void drop_what_it_cannot_hold(Metadata& metadata, const ImageFormat& format, SampleType type,
                              Losses& losses) {
  using enum Feature;
  const auto keep = [&](bool is_there, Feature feature, const std::string& what) {
    if (is_there && !format.holds(feature))
      losses.push_back(format.name + " cannot hold " + what + "; that is dropped");
    return format.holds(feature);
  };
  keep(!metadata.exif.image.empty() || metadata.exif.has_directories(), exif, "Exif");
  keep(!metadata.xmp.empty(), xmp, "XMP");
  keep(!metadata.iptc.empty(), iptc, "IPTC");
  keep(!metadata.colour.profile.empty(), profile, "a colour profile");
  const bool primaries_will_do =
      format.holds(primaries) &&
      (metadata.exr || (metadata.colour.cicp.empty() && metadata.colour.gamma == 1));
  keep(needs_tags(metadata.colour, type) && !primaries_will_do, colour_tags, "the tags of its colour space");
  keep(!metadata.geo.empty() || metadata.no_data, geo, "a place on the map or a no-data value");
  keep(metadata.animation.has_value(), timing, "the frames' delays");
  keep(metadata.resolution && metadata.resolution->unit != Resolution::none, resolution, "a resolution");
  for (const auto& [keyword, text] : metadata.texts)
    keep(true, keyword == "Comment" ? comment : texts, "the text \"" + keyword + "\"");
  const bool is_bare_shape =
      metadata.layout.starts_with('{') && std::ranges::count(metadata.layout, ':') == 1;
  if (keep((!metadata.layout.empty() && !is_bare_shape) || !metadata.imagej.empty(), layout,
           "an ImageJ, OME or tifffile description"))
    return;
  // Its unit goes with it.
  if (metadata.resolution && metadata.resolution->unit == Resolution::none &&
      metadata.resolution->x == metadata.resolution->y)
    metadata.resolution.reset();
  metadata.layout.clear();
}

}  // namespace

bool has_srgb_primaries(const ColourSpace& colour) {
  return std::ranges::equal(colour.primaries.value_or(kSrgbPrimaries), kSrgbPrimaries,
                            [](double a, double b) { return std::abs(a - b) < 0.005; });
}

bool has_telling_tags(const ColourSpace& colour) {
  if (!colour.profile.empty()) return false;
  if (!colour.cicp.empty()) return !colour.cicp.starts_with("\x01\x0D");
  return !colour.srgb_intent &&
         (std::abs(colour.gamma.value_or(0.45455) - 0.45455) > 0.005 || !has_srgb_primaries(colour));
}

std::string as_utf8(const std::string& text) {
  if (utf8::is_valid(text)) return text;
  std::string converted;
  for (const char byte : text) utf8::append(static_cast<unsigned char>(byte), converted);
  return converted;
}

std::optional<std::array<double, 2>> Change::pixel_size(std::array<double, 2> before_change) const {
  const auto [across, down] = before_change;
  const filters::Affine& map = to_source;
  const std::array size{std::hypot(map.xx * across, map.yx * down),
                        std::hypot(map.xy * across, map.yy * down)};
  const double skew = map.xx * map.xy * across * across + map.yx * map.yy * down * down;
  return std::isfinite(size[0] + size[1]) && std::abs(skew) <= 1e-6 * size[0] * size[1] ? std::optional(size)
                                                                                        : std::nullopt;
}

void Metadata::strip() {
  Metadata bare;
  bare.colour = colour;
  bare.animation = animation;
  *this = bare;
}

Metadata updated(Metadata metadata, const Change& change, const ImageFormat& format, Losses& losses) {
  update_colour(metadata.colour, change, losses);
  if (change.recolours) update_exif_colour(metadata.exif, metadata.colour);
  update_photo_tags(metadata.exif.photo, change, losses);
  update_geo(metadata.geo, change, losses);
  update_imagej_entries(metadata.imagej, change, losses);
  metadata.xmp = updated_xmp(metadata.xmp, change, losses);
  if (metadata.resolution && change.moves()) {
    const auto size = change.pixel_size({1 / metadata.resolution->x, 1 / metadata.resolution->y});
    if (!size)
      losses.emplace_back(
          "its pixels were not square, so after the turn it has no resolution; that is dropped");
    metadata.resolution =
        size ? std::optional(Resolution{1 / (*size)[0], 1 / (*size)[1], metadata.resolution->unit})
             : std::nullopt;
  }
  translate(metadata, format, change);
  drop_what_it_cannot_hold(metadata, format, change.after.type, losses);
  metadata.layout = updated_layout(metadata.layout, change, losses);
  return metadata;
}

}  // namespace gridkiln
