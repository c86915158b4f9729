// Exif, which is kept tag by tag, known or not.
#include <algorithm>

#include "runner/formats/image/metadata.hpp"

namespace gridkiln {
namespace {

constexpr std::uint16_t kOrientation = 274;
constexpr std::uint16_t kXResolution = 282;
constexpr std::uint16_t kYResolution = 283;
constexpr std::uint16_t kResolutionUnit = 296;
constexpr std::uint16_t kMakerNote = 37500;
constexpr std::uint16_t kUserComment = 37510;
constexpr std::uint16_t kInteroperability = 40965;
constexpr std::array<std::uint16_t, 2> kGpsTexts{27, 28};

/// Names, texts and ratings. The other tags of a first directory tell how its pixels are stored.
bool is_descriptive(std::uint16_t tag) {
  constexpr std::array kTags{269,   270,   271,   272,   285,   305,   306,   315,  316,
                             18246, 18249, 33432, 40091, 40092, 40093, 40094, 40095};
  return std::ranges::count(kTags, tag) != 0;
}

/// Other makers' notes hold offsets into the file that they were written in.
bool can_be_moved(std::string_view note) {
  using namespace std::string_view_literals;
  return std::ranges::any_of(
      std::array{"Nikon\0\2"sv, "OLYMPUS\0"sv, "OM SYSTEM"sv, "FUJIFILM"sv, "Apple iOS"sv, "PENTAX "sv},
      [&](std::string_view start) { return note.starts_with(start); });
}

/// Such a text is UTF-16 in the byte order of its file, and ours are little-endian. Some writers ignore that
/// rule, which shows in a mark or in the zeros of Latin letters.
void to_little_endian(Tags& tags, std::uint16_t name) {
  constexpr std::string_view kUnicode("UNICODE\0", 8);
  if (!tags.bytes(name).starts_with(kUnicode)) return;
  std::string& text = tags[name].data;
  std::array<int, 2> zeros{};
  for (std::size_t at = kUnicode.size(); at < text.size() - text.size() % 2; ++at)
    zeros[at % 2] += text[at] == 0 ? 1 : 0;
  const std::string mark = text.substr(kUnicode.size(), 2);
  const bool looks_little = zeros[1] > zeros[0] + 1;
  if (mark == "\xFF\xFE" || (looks_little && mark != "\xFE\xFF")) return;
  for (std::size_t at = kUnicode.size(); at + 1 < text.size(); at += 2) std::swap(text[at], text[at + 1]);
}

}  // namespace

int Metadata::read_exif(const TagReader& reader, const Tags& first, Losses& losses) {
  const auto below = [&](const Tags& parent, std::uint16_t tag) {
    const TagReader::Directory found =
        reader.at(static_cast<std::uint64_t>(std::clamp(parent.number(tag), 0.0, 1e18)));
    if (!found.is_whole && parent.number(tag) != 0)
      losses.emplace_back("a directory of its Exif tags is empty or cannot be read; it is dropped");
    return found.tags;
  };
  for (const auto& [name, tag] : first) {
    if (is_descriptive(name)) exif.image[name] = tag;
  }
  exif.photo = below(first, Exif::kPhoto);
  exif.gps = below(first, Exif::kGps);
  exif.interoperability = below(exif.photo, kInteroperability);
  exif.photo.erase(kInteroperability);
  if (reader.is_big_endian()) {
    to_little_endian(exif.photo, kUserComment);
    for (const std::uint16_t name : kGpsTexts) to_little_endian(exif.gps, name);
  }
  if (exif.photo.contains(kMakerNote) && !can_be_moved(exif.photo.bytes(kMakerNote))) {
    exif.photo.erase(kMakerNote);
    losses.emplace_back("the camera maker's own Exif note is valid only in its first file; it is dropped");
  }
  if (is_layout(exif.image.text(Exif::kDescription))) {
    layout = exif.image.text(Exif::kDescription);
    exif.image.erase(Exif::kDescription);
  }
  const double unit = first.number(kResolutionUnit, Resolution::inch);
  const Resolution given{first.number(kXResolution), first.number(kYResolution),
                         static_cast<Resolution::Unit>(std::clamp(unit, 1.0, 3.0))};
  const bool says_something =
      given.unit != Resolution::none || given.x != given.y || layout.starts_with("ImageJ=");
  if (given.x > 0 && given.y > 0 && says_something) resolution = given;
  const double orientation = first.number(kOrientation, 1);
  return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
}

int Metadata::read_exif(std::string_view block, Losses& losses) {
  if (block.starts_with("Exif")) block.remove_prefix(std::min<std::size_t>(6, block.size()));
  const auto read = [&](std::uint64_t offset, std::size_t count) {
    return std::string(block.substr(std::min(offset, block.size()), count));
  };
  const TagReader reader(read, block.size());
  if (!block.starts_with("II") && !block.starts_with("MM"))
    losses.emplace_back("its Exif tags cannot be read; they are dropped");
  return read_exif(reader, reader.at(reader.first()).tags, losses);
}

std::string Exif::directories(std::uint64_t offset, Tags& parent, std::size_t word) const {
  std::string bytes;
  const auto add = [&](const Tags& tags, Tags& owner, std::uint16_t link) {
    if (tags.empty()) return;
    owner[link] = Tag::of(Tag::longs, {static_cast<double>(offset + bytes.size())});
    bytes += directory_bytes(tags, offset + bytes.size(), word);
  };
  Tags linked = photo;
  add(interoperability, linked, kInteroperability);
  add(linked, parent, kPhoto);
  add(gps, parent, kGps);
  return bytes;
}

std::string Metadata::exif_block(bool needs_resolution) const {
  if (exif.image.empty() && !exif.has_directories() && !(needs_resolution && resolution)) return "";
  Tags first = exif.image;
  first[kOrientation] = Tag::of(Tag::shorts, {1});
  if (resolution) {
    first[kXResolution] = Tag::of(Tag::rationals, {resolution->x});
    first[kYResolution] = Tag::of(Tag::rationals, {resolution->y});
    first[kResolutionUnit] = Tag::of(Tag::shorts, {static_cast<double>(resolution->unit)});
  }
  // The first directory comes first, so its length is found before its links are known.
  constexpr std::size_t kHeaderBytes = 8;
  exif.directories(0, first);
  const std::string rest = exif.directories(kHeaderBytes + directory_bytes(first, 0).size(), first);
  return "II*" + std::string(1, '\0') + little_endian_bytes(kHeaderBytes, 4) +
         directory_bytes(first, kHeaderBytes) + rest;
}

}  // namespace gridkiln
