#include "runner/formats/image/tiff_levels.hpp"

#include <tiff.h>
#include <algorithm>
#include <cmath>
#include <set>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

/// What tells the kind of a directory.
struct Outline {
  std::uint64_t offset;
  double width;
  double height;
  unsigned kind;
  bool is_tiled;
  bool is_raw;
  std::vector<double> children;
};

Outline outline_of(const TagReader::Directory& directory) {
  constexpr int kLinearRaw = 34892;
  const Tags& tags = directory.tags;
  const double colours = tags.number(TIFFTAG_PHOTOMETRIC);
  const unsigned old_kind =
      tags.number(TIFFTAG_OSUBFILETYPE) == OFILETYPE_REDUCEDIMAGE ? FILETYPE_REDUCEDIMAGE : 0;
  return {directory.offset,
          tags.number(TIFFTAG_IMAGEWIDTH),
          tags.number(TIFFTAG_IMAGELENGTH),
          static_cast<unsigned>(std::clamp(tags.number(TIFFTAG_SUBFILETYPE), 0.0, 1e9)) | old_kind,
          tags.contains(TIFFTAG_TILEWIDTH),
          colours == PHOTOMETRIC_CFA || colours == kLinearRaw || tags.contains(TIFFTAG_DNGVERSION),
          tags.numbers(TIFFTAG_SUBIFD)};
}

/// A pyramid that no tag marks has tiled pages, each a whole fraction of the one before.
bool is_next_level(const Outline& before, const Outline& next) {
  const double factor = std::round(before.width / next.width);
  return before.is_tiled && next.is_tiled && factor >= 2 &&
         std::abs(before.width / factor - next.width) <= 1 &&
         std::abs(before.height / factor - next.height) <= 1;
}

bool has_raw_name(const std::string& path) {
  return std::ranges::count(
             split(".3fr .arw .cr2 .dcr .dng .erf .iiq .kdc .mef .mos .nef .nrw .pef .sr2 .srf .srw", ' '),
             lower_case(extension_of(path))) != 0;
}

}  // namespace

std::vector<TiffLevels> find_tiff_planes(const TagReader& reader, const File& file, Losses& losses) {
  constexpr std::size_t kLongestValue = 1024;
  std::set<std::uint64_t> seen;
  std::vector<Outline> chain;
  const auto read = [&](std::uint64_t offset) {
    TagReader::Directory directory = reader.at(offset, kLongestValue);
    if (!directory.is_whole || !seen.insert(offset).second)
      cannot_decode("tiff", chain.empty()
                                ? "the file is damaged or cut short"
                                : "it is damaged or cut short after page " + std::to_string(chain.size()));
    if (outline_of(directory).is_raw || has_raw_name(file.path()))
      throw ImageError("it is a camera's raw file; develop it to tiff first");
    return directory;
  };
  for (std::uint64_t offset = reader.first(); offset != 0 || chain.empty();) {
    const TagReader::Directory directory = read(offset);
    chain.push_back(outline_of(directory));
    offset = directory.next;
  }
  const Tags first = reader.at(chain[0].offset).tags;
  if (first.text(TIFFTAG_MAKE) == "Canon" && chain.size() >= 3 &&
      first.number(TIFFTAG_COMPRESSION) == COMPRESSION_OJPEG)
    throw ImageError("it is a camera's raw file; develop it to tiff first");
  // A slide's other pages are its levels, its label and its previews.
  const bool is_slide = first.text(TIFFTAG_IMAGEDESCRIPTION).starts_with("Aperio ");
  const bool is_one_plane = is_slide || first.contains(TIFFTAG_PIXAR_TEXTUREFORMAT) ||
                            std::ranges::adjacent_find(chain, std::not_fn(is_next_level)) == chain.end();
  std::vector<std::vector<Outline>> planes;
  std::vector<Outline> early_previews;
  const auto place = [&](const Outline& page, bool is_level) {
    if ((page.kind & FILETYPE_MASK) != 0)
      return void(losses.emplace_back("its transparency mask is not read"));
    if (!is_level) return planes.push_back({page});
    (planes.empty() ? early_previews : planes.back()).push_back(page);
  };
  // Pages of full size are sometimes marked as reduced, and the first has no plane before it to tell by.
  const auto unmarked = std::ranges::find_if(
      chain, [](const Outline& page) { return (page.kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0; });
  for (const Outline& page : chain) {
    if (is_slide && !planes.empty() && !page.is_tiled) continue;
    const bool is_reduced = (page.kind & FILETYPE_REDUCEDIMAGE) != 0;
    const Outline* full = !planes.empty()           ? planes.back().data()
                          : unmarked != chain.end() ? &*unmarked
                                                    : nullptr;
    const bool is_smaller = full == nullptr || page.width < full->width || page.height < full->height;
    place(page, (is_reduced && is_smaller) || (is_one_plane && !planes.empty()));
    for (const double offset : page.children) {
      const TagReader::Directory below =
          reader.at(static_cast<std::uint64_t>(std::clamp(offset, 0.0, 1e18)), kLongestValue);
      if (!below.is_whole || seen.contains(below.offset)) continue;
      const Outline child = outline_of(read(below.offset));
      place(child, child.width < page.width);
    }
  }
  // A level that was cut out of its pyramid may still be marked as one.
  if (planes.empty())
    std::ranges::transform(early_previews, std::back_inserter(planes),
                           [](const Outline& page) { return std::vector{page}; });
  if (planes.empty()) throw ImageError("it holds a transparency mask and no picture");
  std::vector<TiffLevels> found;
  for (std::vector<Outline>& levels : planes) {
    std::ranges::stable_sort(levels, std::greater{}, &Outline::width);
    std::ranges::transform(levels, std::back_inserter(found.emplace_back()), &Outline::offset);
  }
  return found;
}

}  // namespace gridkiln
