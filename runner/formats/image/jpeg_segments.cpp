#include "runner/formats/image/jpeg_segments.hpp"

#include <algorithm>
#include <cmath>

#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSegmentBytes = 65533;
constexpr unsigned kComment = 0xFE;

/// An application's segment is known by its mark and its first bytes.
struct SegmentKind {
  unsigned mark;
  std::string_view name;
  [[nodiscard]] std::size_t room() const { return kSegmentBytes - name.size(); }
};
constexpr SegmentKind kJfif{0xE0, "JFIF\0"sv};
constexpr SegmentKind kExif{0xE1, "Exif\0\0"sv};
constexpr SegmentKind kXmp{0xE1, "http://ns.adobe.com/xap/1.0/\0"sv};
constexpr SegmentKind kProfile{0xE2, "ICC_PROFILE\0"sv};
constexpr SegmentKind kPhotoshop{0xED, "Photoshop 3.0\0"sv};
constexpr SegmentKind kAdobe{0xEE, "Adobe"};
constexpr std::string_view kIptcResource = "8BIM\4\4";

struct Segments {
  std::vector<std::string_view> before_scan;  // whole
  std::string_view scans;

  explicit Segments(std::string_view rest) {
    // Stray bytes may lie between them.
    for (std::size_t at = rest.find('\xFF', 2); at != std::string_view::npos && at + 4 <= rest.size();
         at = rest.find('\xFF', at)) {
      const unsigned mark = byte_at(rest, at + 1);
      if (mark == 0xDA) {
        scans = rest.substr(at);
        return;
      }
      if (mark == 0 || mark == 0xFF) {
        ++at;
      } else {
        at += before_scan
                  .emplace_back(
                      rest.substr(at, 2 + std::max<std::size_t>(2, big_endian(rest.substr(at + 2, 2)))))
                  .size();
      }
    }
  }

  /// What follows the name in each.
  [[nodiscard]] std::vector<std::string_view> of(SegmentKind kind) const {
    std::vector<std::string_view> found;
    for (const std::string_view segment : before_scan) {
      if (byte_at(segment, 1) == kind.mark && segment.substr(4).starts_with(kind.name))
        found.push_back(segment.substr(4 + kind.name.size()));
    }
    return found;
  }
};

/// Photoshop's resources each have a number, a padded name and a padded body.
void read_photoshop_resources(std::string_view resources, Page& page) {
  constexpr std::uint64_t kFirstPath = 2000;
  constexpr std::uint64_t kClippingPath = 2999;
  for (std::size_t at = 0; at + 12 <= resources.size() && resources.substr(at, 4) == "8BIM";) {
    const std::size_t size_at =
        std::min(resources.size() - 4, at + 6 + (byte_at(resources, at + 6) + 2) / 2 * 2);
    const std::size_t size = big_endian(resources.substr(size_at, 4));
    if (resources.substr(at).starts_with(kIptcResource))
      page.metadata.iptc = resources.substr(size_at + 4, size);
    // The rest are its settings, or repeat the file, as the thumbnail and the resolution do.
    if (const std::uint64_t number = big_endian(resources.substr(at + 4, 2));
        number >= kFirstPath && number <= kClippingPath)
      page.losses.emplace_back("Photoshop's paths are dropped");
    at = size_at + 4 + size + size % 2;
  }
}

/// A description that is too long becomes the comment, which may fill several segments.
std::string fitting_exif(Metadata& metadata, bool needs_resolution, Losses& losses) {
  Exif& exif = metadata.exif;
  while (metadata.exif_block(needs_resolution).size() > kExif.room()) {
    std::tuple<std::size_t, std::uint16_t, Tags*> longest{};
    for (Tags* tags : {&exif.image, &exif.photo, &exif.gps, &exif.interoperability}) {
      for (const auto& [name, tag] : *tags) {
        if (tag.data.size() >= std::get<0>(longest)) longest = {tag.data.size(), name, tags};
      }
    }
    const auto [size, name, tags] = longest;
    const bool has_moved = tags == &exif.image && name == Exif::kDescription &&
                           metadata.texts.emplace("Comment", tags->text(name)).second;
    if (!has_moved)
      losses.push_back("jpeg cannot hold more than 64 KB of Exif; tag " + std::to_string(name) +
                       " is dropped");
    tags->erase(name);
  }
  return metadata.exif_block(needs_resolution);
}

}  // namespace

void read_jpeg_metadata(std::string_view file, Page& page) {
  const Segments segments(file);
  Metadata& metadata = page.metadata;
  for (const std::string_view jfif : segments.of(kJfif)) {
    if (jfif.size() < 7 || byte_at(jfif, 2) > 2) continue;
    const Resolution given{static_cast<double>(big_endian(jfif.substr(3, 2))),
                           static_cast<double>(big_endian(jfif.substr(5, 2))),
                           static_cast<Resolution::Unit>(byte_at(jfif, 2) + 1)};
    if (given.x > 0 && given.y > 0 && (given.unit != Resolution::none || given.x != given.y))
      metadata.resolution = given;
  }
  if (const auto exif = segments.of(kExif); !exif.empty())
    page.orientation = metadata.read_exif(exif[0], page.losses);
  if (const auto xmp = segments.of(kXmp); !xmp.empty()) metadata.xmp = xmp[0];
  std::vector<std::string_view> profile = segments.of(kProfile);
  std::ranges::sort(profile);  // each starts with its number
  for (const std::string_view part : profile)
    metadata.colour.profile += part.substr(std::min<std::size_t>(2, part.size()));
  std::string resources;
  for (const std::string_view part : segments.of(kPhotoshop)) resources += part;
  read_photoshop_resources(resources, page);
  for (const std::string_view comment : segments.of({kComment, ""}))
    metadata.texts["Comment"] += comment.substr(0, comment.find('\0'));
  if (!segments.of({0xE2, "MPF\0"sv}).empty())
    page.losses.emplace_back(
        "its further pictures, such as a preview, a second view or a gain map, are not read");
}

std::string jpeg_segments(Metadata metadata, Losses& losses) {
  std::string all;
  const auto add = [&](SegmentKind kind, std::string_view body) {
    all.append({'\xFF', static_cast<char>(kind.mark)})
        .append(big_endian_bytes(2 + kind.name.size() + body.size(), 2))
        .append(kind.name)
        .append(body);
  };
  const auto add_in_parts = [&](SegmentKind kind, std::string_view body) {
    for (std::size_t at = 0; at < body.size(); at += kind.room()) add(kind, body.substr(at, kind.room()));
  };
  // JFIF's resolution is two whole numbers of 16 bits, and Exif has any other.
  const auto is_whole_number = [](double value) {
    return value >= 1 && value <= UINT16_MAX && std::abs(value - std::round(value)) < 1e-4 * value;
  };
  const bool suits_jfif = metadata.resolution && is_whole_number(metadata.resolution->x) &&
                          is_whole_number(metadata.resolution->y);
  const Resolution jfif = suits_jfif ? *metadata.resolution : Resolution{1, 1};
  add(kJfif, "\1\1" + big_endian_bytes(jfif.unit - 1, 1) + big_endian_bytes(std::lround(jfif.x), 2) +
                 big_endian_bytes(std::lround(jfif.y), 2) + std::string(2, '\0'));
  add_in_parts(kExif, fitting_exif(metadata, !suits_jfif, losses));
  metadata.xmp.size() <= kXmp.room()
      ? add_in_parts(kXmp, metadata.xmp)
      : void(losses.emplace_back("jpeg cannot hold more than 64 KB of XMP; it is dropped"));
  const std::string_view profile = metadata.colour.profile;
  const std::size_t each = kProfile.room() - 2;
  const std::size_t count = divide_up(profile.size(), each);
  if (count > UINT8_MAX)
    losses.emplace_back("jpeg cannot hold a colour profile of more than 16 MB; it is dropped");
  for (std::size_t part = 0; part < count && count <= UINT8_MAX; ++part)
    add(kProfile, std::string{static_cast<char>(part + 1), static_cast<char>(count)}.append(
                      profile.substr(part * each, each)));
  const std::string& iptc = metadata.iptc;
  if (!iptc.empty())
    add_in_parts(kPhotoshop, std::string(kIptcResource) + big_endian_bytes(iptc.size(), 6) + iptc +
                                 std::string(iptc.size() % 2, '\0'));
  add_in_parts({kComment, ""}, metadata.texts["Comment"]);
  return all;
}

std::string jpeg_subsampling(const OutputPage& page) {
  const bool is_known = page.source != nullptr && page.source->compression.starts_with("4:");
  return is_known ? page.source->compression : "4:2:0";
}

bool has_scan_header(std::string_view start) {
  constexpr std::size_t kLongestHeader = 16;
  return Segments(start).scans.size() >= kLongestHeader;
}

std::string with_metadata(std::string_view file, const std::string& segments) {
  const Segments parts(file);
  std::string whole = "\xFF\xD8" + segments;
  for (const std::string_view segment : parts.before_scan) {
    if (byte_at(segment, 1) < 0xE0) whole += segment;
  }
  return whole.append(parts.scans);
}

bool is_ordinary_jpeg(std::string_view file) {
  const Segments parts(file);
  // Adobe's segment says that it is RGB, or else the frame names its first component R.
  const auto is_rgb = [](std::string_view segment) {
    return byte_at(segment, 1) >= 0xC0 && byte_at(segment, 1) <= 0xC2 && byte_at(segment, 10) == 'R';
  };
  const auto is_unconverted = [](std::string_view adobe) { return adobe.size() > 6 && adobe[6] == 0; };
  return std::ranges::none_of(parts.before_scan, is_rgb) &&
         std::ranges::none_of(parts.of(kAdobe), is_unconverted) &&
         parts.scans.rfind("\xFF\xD9") != std::string_view::npos;
}

}  // namespace gridkiln
