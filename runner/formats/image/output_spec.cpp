#include "runner/formats/image/output_spec.hpp"

#include <algorithm>
#include <climits>

#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

/// Past its limits an encoder may exit, overrun its buffers or write a wrong size.
void require_room(const PixelFormat& pixels, const ImageFormat& format) {
  const int side = std::max(pixels.size.width, pixels.size.height);
  const auto refuse = [&](const std::string& what) {
    throw ImageError(format.name + " cannot hold " + what + ", and the result is " + size_text(pixels.size) +
                     "; resize or crop it" +
                     (side <= format_named("tiff")->longest_side ? ", or save it as tiff" : ""));
  };
  if (side > format.longest_side) refuse("a side longer than " + std::to_string(format.longest_side));
  // To split its palette, the encoder multiplies their count by 127 in an int.
  constexpr int kMostGifPixels = INT_MAX / 127;
  if (format.name == "gif" && pixels.size.pixels() > kMostGifPixels)
    refuse("more than " + std::to_string(kMostGifPixels) + " pixels");
  constexpr std::size_t kMostBmpHeaderBytes = 1078;
  if (format.name == "bmp" &&
      (pixels.row_bytes() + 3) / 4 * 4 * pixels.size.height > UINT32_MAX - kMostBmpHeaderBytes)
    refuse("more than 4 GiB");
}

/// These describe how the source was stored, not what it shows.
bool describes_storage(std::string_view name) {
  constexpr std::array kPrefixes{"tiff:",
                                 "png:",
                                 "pnm:",
                                 "bmp:",
                                 "ICCProfile:",
                                 "compression",
                                 "Compression",
                                 "planarconfig",
                                 "oiio:BitsPerSample",
                                 "oiio:subimages",
                                 "oiio:UnassociatedAlpha",
                                 "openexr:lineOrder",
                                 "openexr:chunkCount",
                                 "openexr:levelmode",
                                 "openexr:roundingmode",
                                 "textureformat",
                                 "wrapmodes",
                                 "jpeg:ColorSpace"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void copy_metadata(const OIIO::ImageSpec& source, const PixelFormat& format, OIIO::ImageSpec& spec,
                   std::vector<std::string>& losses) {
  for (const OIIO::ParamValue& attribute : source.extra_attribs) {
    if (!describes_storage(attribute.name().string())) spec.extra_attribs.push_back(attribute);
  }
  const auto update = [&](const char* name, int value) {
    if (spec.find_attribute(name) != nullptr) spec.attribute(name, value);
  };
  update("Orientation", 1);
  update("Exif:PixelXDimension", format.size.width);
  update("Exif:PixelYDimension", format.size.height);
  const std::string_view profile = colour_profile(spec);
  if (profile.size() >= 20 && profile.substr(16, 4) != (format.colours < 3 ? "GRAY" : "RGB ")) {
    spec.erase_attribute("ICCProfile");
    losses.emplace_back("the colour profile is for other channels than the result has; it is dropped");
  }
}

/// libpng would refuse the whole file.
void drop_malformed_profile(OIIO::ImageSpec& spec, std::vector<std::string>& losses) {
  const std::string_view profile = colour_profile(spec);
  if (profile.empty()) return;
  constexpr std::size_t kHeaderBytes = 132;
  std::size_t stated_size = 0;
  for (const char byte : profile.substr(0, 4))
    stated_size = stated_size << 8U | static_cast<std::uint8_t>(byte);
  const bool is_whole = profile.size() >= kHeaderBytes && profile.size() == stated_size;
  // From version 4 on, it must be padded.
  if (is_whole && (byte_at(profile, 8) < 4 || profile.size() % 4 == 0)) return;
  spec.erase_attribute("ICCProfile");
  losses.emplace_back("png cannot hold a colour profile whose length is wrong; it is dropped");
}

/// Extra channels keep their names and, in OpenEXR, their own types.
void name_channels(const OutputPage& page, const SaveOptions& options, OIIO::ImageSpec& spec) {
  const PixelFormat& format = page.format;
  const int first_extra = format.colours + (format.has_alpha ? 1 : 0);
  spec.alpha_channel = format.has_alpha ? format.colours : -1;
  for (int channel = 0; channel < format.channels; ++channel) {
    std::string name = "channel" + std::to_string(channel);
    if (channel < std::min(format.colours, 3)) name = format.colours == 1 ? 'Y' : "RGB"[channel];
    spec.channelnames[channel] = channel == spec.alpha_channel ? "A" : name;
  }
  if (page.source == nullptr || options.format->name != "exr" || page.source->file_format != options.format)
    return;

  const PixelFormat& stored = page.source->format;
  const OIIO::ImageSpec& source = page.source->metadata->spec;
  const int stored_extras = stored.channels - stored.colours - (stored.has_alpha ? 1 : 0);
  if (format.channels - first_extra != stored_extras) return;
  for (int channel = 0; channel < format.channels; ++channel) {
    int origin = std::min(channel, stored.colours - 1);
    if (channel >= first_extra) origin = stored.channels - (format.channels - channel);
    if (channel == spec.alpha_channel && stored.has_alpha) origin = stored.colours;
    const bool is_the_same =
        channel < format.colours ? format.colours == stored.colours : origin >= stored.colours;
    if (is_the_same) spec.channelnames[channel] = source.channelnames[origin];
    if (!options.depth && !source.channelformats.empty())
      spec.channelformats.push_back(source.channelformats[origin]);
  }
}

std::string choose_compression(const OutputPage& page, const SaveOptions& options,
                               std::vector<std::string>& losses) {
  const std::vector<std::string>& known = options.format->compressions;
  if (std::ranges::count(known, options.compression) != 0) return options.compression;
  if (!options.compression.empty()) {
    losses.push_back(options.format->name + " has no compression \"" + options.compression +
                     "\"; its default is used");
  }
  if (options.format->name == "webp" && options.quality) return "lossy";
  if (page.source != nullptr && page.source->file_format == options.format && options.format->name != "png") {
    std::string own = page.source->metadata->spec.get_string_attribute("compression");
    if (std::ranges::count(known, own) != 0) return own;
  }
  return known.empty() ? "" : known[0];
}

void set_encoder(const OutputPage& page, const WriterSetup& setup, OIIO::ImageSpec& spec,
                 std::vector<std::string>& losses) {
  const std::string& format = setup.options.format->name;
  std::string compression = choose_compression(page, setup.options, losses);
  if (format == "jpeg")
    compression = "jpeg:" + std::to_string(setup.options.quality.value_or(kDefaultQuality));
  if (format == "png") {
    if (compression == "fast") spec.attribute("png:filter", kPngAverageFilter);
    if (compression == "none") spec.attribute("png:compressionLevel", 0);
    compression = compression == "fast" ? "rle" : "default";
  }
  if (!compression.empty()) spec.attribute("compression", compression);
  if (format == "tiff") {
    constexpr double kNearTheLimit = 3e9;  // of 32-bit offsets, leaving room for data that does not compress
    spec.attribute("tiff:bigtiff",
                   static_cast<double>(page.format.bytes()) * setup.pages > kNearTheLimit ? 1 : 0);
    spec.attribute("tiff:half", 1);
    // The writer attaches Exif to the first page, whichever page it is for.
    const bool has_exif = std::ranges::any_of(spec.extra_attribs, [](const OIIO::ParamValue& attribute) {
      const std::string& name = attribute.name().string();
      return name.starts_with("Exif:") || name == "FNumber" || name == "ExposureTime";
    });
    spec.attribute("tiff:write_exif", has_exif && setup.pages == 1 ? 1 : 0);
    if (has_exif && setup.pages > 1) losses.emplace_back("the Exif tags of a stack's pages are dropped");
    if (page.keeps_bits && page.source->bits != 0) spec.attribute("oiio:BitsPerSample", page.source->bits);
  }
  // Without one, these two writers put in the current time.
  if ((format == "tiff" || format == "exr") && spec.find_attribute("DateTime") == nullptr)
    spec.attribute("DateTime", "");
  if (format != "exr" && page.format.has_alpha && !page.format.is_premultiplied)
    spec.attribute("oiio:UnassociatedAlpha", 1);
}

}  // namespace

std::string_view colour_profile(const OIIO::ImageSpec& spec) {
  const OIIO::ParamValue* profile = spec.find_attribute("ICCProfile");
  return profile != nullptr ? as_bytes(profile->data(), profile->type().size()) : std::string_view{};
}

OIIO::ImageSpec output_spec(const OutputPage& page, const WriterSetup& setup,
                            std::vector<std::string>& losses) {
  const PixelFormat& format = page.format;
  require_room(format, *setup.options.format);
  OIIO::ImageSpec spec(format.size.width, format.size.height, format.channels, oiio_type(format.type));
  if (page.source != nullptr) {
    copy_metadata(page.source->metadata->spec, format, spec, losses);
    const auto& [origin, display] = page.placement;
    if (setup.options.format->name == "exr") {
      spec.set_roi_full({display.x, display.x + display.width, display.y, display.y + display.height});
    } else if (page.source->file_format == format_named("exr") &&
               (origin.x != display.x || origin.y != display.y ||
                ImageSize{display.width, display.height} != format.size)) {
      losses.push_back(setup.options.format->name +
                       " cannot hold a display window; the data window is saved");
    }
  }
  name_channels(page, setup.options, spec);
  set_encoder(page, setup, spec, losses);
  if (setup.options.format->name == "jpeg") fit_to_segments(spec, losses);
  if (setup.options.format->name == "png") drop_malformed_profile(spec, losses);
  return spec;
}

}  // namespace gridkiln
