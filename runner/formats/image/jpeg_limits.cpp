
#include <OpenImageIO/tiffutils.h>

#include <algorithm>
#include <map>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/output_spec.hpp"

namespace gridkiln {
namespace {

/// Of the comment, Exif, IPTC and XMP. An attribute may go into several.
using SegmentSizes = std::array<std::size_t, 4>;

/// As OpenImageIO's writer makes them, each with the words that introduce it.
SegmentSizes segment_sizes(OIIO::ImageSpec spec) {
  if (OIIO::Strutil::iequals(spec.get_string_attribute("oiio:ColorSpace"), "sRGB"))
    spec.attribute("Exif:ColorSpace", 1);
  std::vector<char> exif(6);
  OIIO::encode_exif(spec, exif);
  std::vector<char> iptc;
  OIIO::encode_iptc_iim(spec, iptc);
  return {spec.get_string_attribute("ImageDescription").size() + 1, exif.size(), 26 + iptc.size(),
          29 + OIIO::encode_xmp(spec, true).size()};
}

std::size_t overflow(const OIIO::ImageSpec& spec) {
  std::size_t sum = 0;
  for (const std::size_t size : segment_sizes(spec)) sum += size - std::min(size, kSegmentBytes);
  return sum;
}

/// Empty for numbers.
std::string_view text_of(const OIIO::ParamValue& attribute) {
  return attribute.type() == OIIO::TypeString ? attribute.get_ustring().string() : std::string_view{};
}

/// Longest first.
std::vector<OIIO::ParamValue> drop_until_it_fits(OIIO::ImageSpec& spec) {
  std::size_t excess = overflow(spec);
  if (excess == 0) return {};
  std::multimap<std::size_t, OIIO::ParamValue, std::greater<>> by_size;
  for (const OIIO::ParamValue& attribute : spec.extra_attribs)
    by_size.emplace(std::max(text_of(attribute).size(), attribute.type().size()), attribute);
  std::vector<OIIO::ParamValue> dropped;
  for (const auto& [size, attribute] : by_size) {
    OIIO::ImageSpec without = spec;
    without.extra_attribs.remove(attribute.name());
    const std::size_t left = overflow(without);
    if (left >= excess) continue;
    spec = without;
    dropped.push_back(attribute);
    if (excess = left; excess == 0) return dropped;
  }
  throw ImageError("jpeg cannot hold its metadata; save it as png or tiff");
}

/// Puts back as much of the text's start as fits, and returns its length. It estimates, where a bisection
/// would be exact, because OpenImageIO keeps every string that it is shown until the process ends.
std::size_t restore_start(OIIO::ImageSpec& spec, const std::string& name, std::string_view text) {
  const SegmentSizes without = segment_sizes(spec);
  while (!text.empty()) {
    spec.attribute(name, text);
    const SegmentSizes with = segment_sizes(spec);
    std::size_t length = text.size();
    for (std::size_t at = 0; at < with.size(); ++at) {
      if (with[at] > kSegmentBytes)
        length = std::min(length, text.size() * (kSegmentBytes - without[at]) / (with[at] - without[at]));
    }
    if (length == text.size()) return length;
    while (length > 0 && (byte_at(text, length) & 0xC0U) == 0x80) --length;  // inside a UTF-8 character
    while (length > 0 && name == "Keywords" && text[length] != ';') --length;
    text = text.substr(0, length);
  }
  spec.extra_attribs.remove(name);
  return 0;
}

}  // namespace

void fit_to_segments(OIIO::ImageSpec& spec, std::vector<std::string>& losses) {
  if (colour_profile(spec).size() > 255 * kProfileBytesASegment) {
    spec.erase_attribute("ICCProfile");
    losses.emplace_back("jpeg cannot hold a colour profile of more than 16 MB; it is dropped");
  }
  for (std::vector dropped = drop_until_it_fits(spec); !dropped.empty(); dropped.pop_back()) {
    const std::string& name = dropped.back().name().string();
    const std::string_view text = text_of(dropped.back());
    const std::size_t kept = restore_start(spec, name, text);
    if (kept > 0 && kept == text.size()) continue;
    losses.push_back("jpeg cannot hold more than 64 KB of metadata of one kind; " + name +
                     (kept > 0 ? " is cut short" : " is dropped"));
  }
}

}  // namespace gridkiln
