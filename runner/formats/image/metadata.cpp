#include "runner/formats/image/metadata.hpp"

#include "runner/formats/image/profiles.hpp"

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
                                    (change.after.colours < 3 ? "GRAY" : "RGB "))
    return;
  colour.profile.clear();
  losses.emplace_back("the colour profile is for other channels than the result has; it is dropped");
}

/// Whether a viewer that assumes sRGB would be wrong.
bool needs_tags(const ColourSpace& colour, SampleType type) {
  const bool is_usual_linear = colour.gamma == 1 && (type == SampleType::half || sample_bytes(type) > 2);
  return colour.profile.empty() &&
         ((!colour.cicp.empty() && !colour.cicp.starts_with("\x01\x0D")) ||
          (colour.gamma && std::abs(*colour.gamma - 0.45455) > 0.005 && !is_usual_linear) ||
          !has_srgb_primaries(colour));
}

/// Says in the format's own way what it has no tag for.
void translate(Metadata& metadata, const ImageFormat& format, const PixelFormat& pixels) {
  const bool takes_profiles =
      format.name == "jpeg" || format.name == "tiff" || format.name == "webp" || format.name == "bmp";
  if (takes_profiles && needs_tags(metadata.colour, pixels.type))
    metadata.colour.profile = profile_for(metadata.colour, pixels.colours);
  const bool lacks_comments = format.name == "tiff" || format.name == "webp" || format.name == "exr";
  if (lacks_comments && metadata.texts.contains("Comment") &&
      metadata.exif.image.emplace(Exif::kDescription, Tag::of(metadata.texts["Comment"])).second)
    metadata.texts.erase("Comment");
}

void drop_what_it_cannot_hold(Metadata& metadata, const ImageFormat& format, SampleType type,
                              Losses& losses) {
  const auto keep = [&](bool is_there, std::string_view holders, const std::string& what) {
    const bool holds = holders.find(format.name) != std::string_view::npos;
    if (is_there && !holds) losses.push_back(format.name + " cannot hold " + what + "; that is dropped");
    return holds;
  };
  keep(!metadata.exif.image.empty() || metadata.exif.has_directories(), "jpeg png tiff webp exr", "Exif");
  keep(!metadata.xmp.empty(), "jpeg png tiff webp", "XMP");
  keep(!metadata.iptc.empty(), "jpeg tiff", "IPTC");
  keep(!metadata.colour.profile.empty(), "jpeg png tiff webp bmp", "a colour profile");
  keep(needs_tags(metadata.colour, type) && !metadata.exr, "png", "the tags of its colour space");
  keep(needs_tags(metadata.colour, type) && metadata.exr, "png exr", "the tags of its colour space");
  keep(!metadata.geo.empty() || metadata.no_data, "tiff", "a place on the map or a no-data value");
  keep(metadata.animation.has_value(), "gif png webp", "the frames' delays");
  keep(metadata.resolution && metadata.resolution->unit != Resolution::none, "jpeg png tiff webp bmp exr",
       "a resolution");
  for (const auto& [keyword, text] : metadata.texts)
    keep(true, keyword == "Comment" ? "png jpeg gif" : "png", "the text \"" + keyword + "\"");
  const bool is_bare_shape =
      metadata.layout.starts_with('{') && std::ranges::count(metadata.layout, ':') == 1;
  if (keep((!metadata.layout.empty() && !is_bare_shape) || !metadata.imagej.empty(), "tiff",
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
  translate(metadata, format, change.after);
  drop_what_it_cannot_hold(metadata, format, change.after.type, losses);
  metadata.layout = updated_layout(metadata.layout, change, losses);
  return metadata;
}

}  // namespace gridkiln
