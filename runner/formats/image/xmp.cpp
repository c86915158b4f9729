// XMP, which is kept as a packet, less the properties that no longer hold.
#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "runner/formats/image/metadata.hpp"

namespace gridkiln {

std::string updated_xmp(const std::string& xmp, const Change& change, Losses& losses) {
  if (xmp.empty()) return "";
  // These repeat what the file itself says of its pixels.
  constexpr std::array<std::string_view, 19> kRepeated{"tiff:Orientation",
                                                       "tiff:ImageWidth",
                                                       "tiff:ImageLength",
                                                       "tiff:BitsPerSample",
                                                       "tiff:SamplesPerPixel",
                                                       "tiff:Compression",
                                                       "tiff:PhotometricInterpretation",
                                                       "tiff:PlanarConfiguration",
                                                       "tiff:YCbCr",
                                                       "tiff:ReferenceBlackWhite",
                                                       "exif:ComponentsConfiguration",
                                                       "exif:CompressedBitsPerPixel",
                                                       "tiff:ResolutionUnit",
                                                       "tiff:XResolution",
                                                       "tiff:YResolution",
                                                       "exif:PixelXDimension",
                                                       "exif:PixelYDimension",
                                                       "photoshop:ColorMode",
                                                       "dc:format"};
  constexpr std::array<std::string_view, 5> kOfTheColours{"photoshop:ICCProfile", "exif:ColorSpace",
                                                          "exifEX:InteroperabilityIndex", "exifEX:Gamma",
                                                          "tiff:PrimaryChromaticities"};
  const bool recolours = change.recolours || (change.before.colours < 3) != (change.after.colours < 3);
  // These lead to data beyond the packet, which is not kept.
  constexpr std::array<std::string_view, 6> kLinks{
      "xmpNote:HasExtendedXMP", "xmp:Thumbnails",     "Container:",
      "GCamera:MotionPhoto",    "GCamera:MicroVideo", "hdrgm:"};
  constexpr std::array<std::string_view, 6> kPlaces{
      "mwg-rs:Regions", "MP:RegionInfo", "GPano:", "Iptc4xmpExt:ImageRegion", "crs:Crop", "exif:SubjectArea"};
  pugi::xml_document packet;
  if (!packet.load_string(xmp.c_str(), pugi::parse_full)) {
    losses.emplace_back("its XMP is not well-formed; it is dropped");
    return "";
  }
  bool has_changed = false;
  const auto is_stale = [&](std::string_view name) {
    const auto starts = [&](std::string_view start) { return name.starts_with(start); };
    const bool is_lost =
        std::ranges::any_of(kLinks, starts) || (change.moves() && std::ranges::any_of(kPlaces, starts));
    if (is_lost) losses.push_back("XMP's " + std::string(name) + " no longer holds; it is dropped");
    const bool goes = is_lost || std::ranges::any_of(kRepeated, starts) ||
                      (recolours && std::ranges::any_of(kOfTheColours, starts));
    has_changed |= goes;
    return goes;
  };
  for (const pugi::xpath_node& found :
       packet.select_nodes("/*/rdf:RDF/rdf:Description | /rdf:RDF/rdf:Description")) {
    pugi::xml_node properties = found.node();
    for (const pugi::xml_attribute& one :
         std::vector(properties.attributes_begin(), properties.attributes_end())) {
      if (is_stale(one.name())) properties.remove_attribute(one);
    }
    for (const pugi::xml_node& one : std::vector(properties.begin(), properties.end())) {
      if (is_stale(one.name())) properties.remove_child(one);
    }
  }
  std::ostringstream text;
  packet.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  return has_changed ? text.str() : xmp;
}

}  // namespace gridkiln
