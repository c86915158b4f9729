// ImageJ's description of a stack, and the labels, colour tables and regions that it keeps in two tags.
#include <algorithm>
#include <numeric>
#include <utility>

#include "runner/base/text/strings.hpp"
#include "runner/formats/image/stacks.hpp"

namespace gridkiln {
namespace {

constexpr std::uint16_t kImageJLengths = 50838;
constexpr std::uint16_t kImageJData = 50839;

/// Empty if it has no such line.
std::string imagej_value(const std::string& layout, const std::string& key) {
  const std::size_t line = layout.find("\n" + key + "=");
  return line == std::string::npos ? "" : split(layout.substr(line + key.size() + 2), '\n')[0];
}

constexpr std::array<const char*, 3> kImageJAxes{"channels", "slices", "frames"};

std::string without_lines(const std::string& layout, const std::vector<std::string>& keys) {
  std::vector<std::string> lines = split(layout, '\n');
  std::erase_if(lines, [&](const std::string& line) {
    return std::ranges::count(keys, line.substr(0, line.find('='))) != 0;
  });
  return join(lines, "\n");
}

void cut_imagej_entries(std::vector<ImageJEntries>& all, const StackCut& cut, Losses& losses) {
  constexpr std::size_t kRangeBytes = 16;
  for (auto& [kind, values] : all) {
    const std::vector<std::string> before = std::exchange(values, {});
    const bool is_placed = kind == "roi " || kind == "over";
    if (is_placed)
      losses.emplace_back("ImageJ's regions and overlays are for other planes; they are dropped");
    if (is_placed || (kind == "labl" && cut.projected) || (kind == "luts" && cut.projected == kAxisC))
      continue;
    for (int at = 0; at < std::ssize(before); ++at) {
      if ((kind == "labl" && !cut.keeps_page(at)) || (kind == "luts" && !cut.keeps(kAxisC, at))) continue;
      values.push_back(before[at]);
      if (kind == "rang")
        values.back().erase(0, kRangeBytes * cut.first[kAxisC]).resize(kRangeBytes * cut.after.sizes[kAxisC]);
    }
  }
  std::erase_if(all, [](const ImageJEntries& entries) { return entries.values.empty(); });
}

}  // namespace

// The first piece lists the kinds, each with its count. Numbers and UTF-16 are in the file's byte order.
std::vector<ImageJEntries> read_imagej_entries(const Tags& tags, bool is_big_endian, Losses& losses) {
  const std::vector<double> lengths = tags.numbers(kImageJLengths);
  const std::string data = tags.bytes(kImageJData);
  std::size_t piece = 0;
  std::size_t start = 0;
  const auto take = [&](int word) {
    std::string bytes = data.substr(start, static_cast<std::size_t>(lengths[piece++]));
    start += bytes.size();
    for (auto at = bytes.begin(); is_big_endian && bytes.end() - at >= word; at += word)
      std::reverse(at, at + word);
    return bytes;
  };
  const bool fits = !lengths.empty() && std::ranges::min(lengths) >= 0 &&
                    std::reduce(lengths.begin(), lengths.end()) <= static_cast<double>(data.size());
  const std::string list = fits ? take(4) : "";
  std::vector<ImageJEntries> all;
  for (std::size_t at = 4; list.starts_with("JIJI") && at + 8 <= list.size(); at += 8) {
    ImageJEntries& entries =
        all.emplace_back(ImageJEntries{big_endian_bytes(little_endian(list.substr(at, 4)), 4)});
    const bool is_text = entries.kind == "info" || entries.kind == "labl" || entries.kind == "prop";
    while (entries.values.size() < little_endian(list.substr(at + 4, 4)) && piece < lengths.size())
      entries.values.push_back(take(is_text ? 2 : entries.kind == "rang" ? 8 : 1));
  }
  if (piece == lengths.size()) return all;
  losses.emplace_back("ImageJ's labels, colour tables and regions cannot be read; they are dropped");
  return {};
}

Tags imagej_tags(const std::vector<ImageJEntries>& all) {
  std::string list = "JIJI";
  std::string data;
  std::vector<double> lengths{4 + 8 * static_cast<double>(all.size())};
  for (const auto& [kind, values] : all) {
    list += little_endian_bytes(big_endian(kind), 4) + little_endian_bytes(values.size(), 4);
    for (const std::string& value : values) {
      data += value;
      lengths.push_back(static_cast<double>(value.size()));
    }
  }
  Tags tags;
  if (!all.empty())
    tags.insert({{kImageJLengths, Tag::of(Tag::longs, lengths)}, {kImageJData, {Tag::bytes, list + data}}});
  return tags;
}

void update_imagej_entries(std::vector<ImageJEntries>& all, const Change& change, Losses& losses) {
  std::erase_if(all, [&](const ImageJEntries& entries) {
    const std::string& kind = entries.kind;
    const bool is_placed = (kind == "roi " || kind == "over" || kind == "plot") && change.moves();
    const bool is_of_gray = kind == "luts" && change.before.colours != change.after.colours;
    if (is_placed) losses.emplace_back("ImageJ's regions and overlays no longer hold; they are dropped");
    if (is_of_gray) losses.emplace_back("ImageJ's colour tables are for gray planes; they are dropped");
    return is_placed || is_of_gray || (kind == "rang" && !change.keeps_values);
  });
}

std::string updated_imagej(const std::string& layout, const Change& change, Losses& losses) {
  std::string text;
  for (const std::string& line : split(layout, '\n')) {
    const std::string key = line.substr(0, line.find('='));
    const bool is_of_values = key == "cf" || key == "vunit" ||
                              (key.size() == 2 && key[0] == 'c' && std::isdigit(key[1] & 0x7F) != 0);
    if (key == "cf" && !change.keeps_scale)
      losses.emplace_back("ImageJ's calibration of the values no longer holds; it is dropped");
    const bool is_stale = (is_of_values && !change.keeps_scale) ||
                          ((key == "min" || key == "max") && !change.keeps_values) ||
                          (change.moves() && (key == "xorigin" || key == "yorigin"));
    if (!is_stale && !line.empty()) text += line + "\n";
  }
  const auto origin = [&](const char* key) { return parse_number<double>(imagej_value(layout, key)); };
  if (!change.moves() || (!origin("xorigin") && !origin("yorigin"))) return text;
  const auto [x, y] =
      change.to_source.inverse()(origin("xorigin").value_or(0), origin("yorigin").value_or(0));
  return text + "xorigin=" + number_text(x + 0.0) + "\nyorigin=" + number_text(y + 0.0) + "\n";
}

std::string imagej_without_stack(const std::string& layout) {
  return without_lines(layout, {"images", "channels", "slices", "frames", "hyperstack", "mode"});
}

StackAxes imagej_axes(const std::string& layout) {
  StackAxes axes;
  for (int axis = 0; axis < 3; ++axis)
    axes.sizes[axis] = std::max(1, parse_number<int>(imagej_value(layout, kImageJAxes[axis])).value_or(1));
  return axes;
}

void cut_imagej(Metadata& first, const StackCut& cut, Losses& losses) {
  const std::string before = first.layout;
  std::vector<std::string> stale{"", "zorigin"};
  if (cut.projected == kAxisZ) stale.emplace_back("spacing");
  if (cut.projected == kAxisT) stale.insert(stale.end(), {"finterval", "fps"});
  if (cut.first[kAxisC] > 0) stale.insert(stale.end(), {"min", "max"});  // they are the first channel's
  first.layout = without_lines(imagej_without_stack(before), stale) + "\n";
  const auto add = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) first.layout += key + "=" + value + "\n";
  };
  if (cut.after.pages() > 1) add("images", std::to_string(cut.after.pages()));
  for (int axis = 0; axis < 3; ++axis) {
    if (cut.after.sizes[axis] > 1) add(kImageJAxes[axis], std::to_string(cut.after.sizes[axis]));
  }
  if (cut.after.pages() > 1) add("hyperstack", imagej_value(before, "hyperstack"));
  if (cut.after.sizes[kAxisC] > 1) add("mode", imagej_value(before, "mode"));
  if (const auto origin = parse_number<double>(imagej_value(before, "zorigin"));
      origin && cut.projected != kAxisZ)
    add("zorigin", number_text(*origin - cut.first[kAxisZ]));
  cut_imagej_entries(first.imagej, cut, losses);
}

std::optional<PixelArea> imagej_pixel_area(const Metadata& first) {
  constexpr std::string_view kEscapedMicro = "\\u00B5";
  std::string unit = imagej_value(first.layout, "unit");
  const std::string unit_down = imagej_value(first.layout, "yunit");
  if (!first.resolution || unit.empty() || unit.starts_with("pixel") ||
      (!unit_down.empty() && unit_down != unit))
    return std::nullopt;
  if (unit.starts_with(kEscapedMicro)) unit.replace(0, kEscapedMicro.size(), "µ");
  return PixelArea{1 / (first.resolution->x * first.resolution->y), unit};
}

int planes_in_imagej(const std::string& layout) {
  return parse_number<int>(imagej_value(layout, "images")).value_or(1);
}

}  // namespace gridkiln
