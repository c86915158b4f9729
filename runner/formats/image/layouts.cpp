// The descriptions in which ImageJ, OME and tifffile say what a TIFF's pages are.
#include <algorithm>
#include <cmath>

#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/formats/image/metadata.hpp"
#include "runner/formats/image/ome.hpp"

namespace gridkiln {
namespace {

std::vector<std::int64_t> shape_in(const Json& description) {
  const Json& shape = description.contains("shape") ? description["shape"] : description;
  const bool is_valid = shape.is_array() && std::ranges::all_of(shape, [](const Json& side) {
                          return side.is_number_unsigned() && side <= INT32_MAX;
                        });
  return is_valid ? shape.get<std::vector<std::int64_t>>() : std::vector<std::int64_t>{};
}

/// The shape ends with a page's rows and columns, and its samples come after those or before.
std::string updated_tifffile(const std::string& layout, const Change& change) {
  Json description = parse_json(layout).value_or(Json());
  std::vector<std::int64_t> shape = shape_in(description);
  const std::int64_t height = change.before.size.height;
  const std::int64_t width = change.before.size.width;
  const std::int64_t samples = change.before.channels;
  for (const std::vector<std::int64_t>& page :
       {std::vector{height, width, samples}, std::vector{samples, height, width},
        std::vector{height, width}}) {
    const bool has_samples = page.size() == 3;
    if (shape.size() < page.size() || !std::equal(page.rbegin(), page.rend(), shape.rbegin()) ||
        (samples == 1 && has_samples && page[0] == 1 && page[2] == width))
      continue;
    shape.resize(shape.size() - page.size());
    if (description.contains("axes") && description["axes"].is_string()) {
      const std::string axes = description["axes"];
      const bool were_last = has_samples && axes.size() == shape.size() + 3 && axes.back() != 'X';
      description["axes"] = axes.substr(0, shape.size()) + "YX" +
                            (change.after.channels == 1 ? ""
                             : were_last                ? axes.substr(axes.size() - 1)
                                                        : "S");
    }
    shape.insert(shape.end(), {change.after.size.height, change.after.size.width});
    if (change.after.channels > 1) shape.push_back(change.after.channels);
    description["shape"] = shape;
    description.erase("truncated");
    return on_one_line(description);
  }
  return "";
}

using ome_xml::named;

/// Either side's size may be missing, and each has a unit of its own.
void update_ome_pixel_size(pugi::xml_node pixels, const Change& change, Losses& losses) {
  pugi::xml_attribute across = pixels.attribute("PhysicalSizeX");
  pugi::xml_attribute down = pixels.attribute("PhysicalSizeY");
  pugi::xml_attribute across_unit = pixels.attribute("PhysicalSizeXUnit");
  pugi::xml_attribute down_unit = pixels.attribute("PhysicalSizeYUnit");
  if (across.empty() && down.empty()) return;
  const auto size = change.pixel_size({across.as_double(1), down.as_double(1)});
  const bool is_oblique = change.to_source.xx != 0 && change.to_source.xy != 0;
  const bool are_alike = !across.empty() && !down.empty() &&
                         std::string_view(across_unit.as_string("µm")) == down_unit.as_string("µm");
  if (!size || (is_oblique && !are_alike)) {
    for (const pugi::xml_attribute& stale : {across, down, across_unit, down_unit})
      pixels.remove_attribute(stale);
    return void(
        losses.emplace_back("OME's size of the pixels no longer holds after the turn; it is dropped"));
  }
  if (change.to_source.xx == 0) {
    std::swap(across, down);
    across.set_name("PhysicalSizeX");
    down.set_name("PhysicalSizeY");
    down_unit.set_name("PhysicalSizeXUnit");
    across_unit.set_name("PhysicalSizeYUnit");
  }
  across = number_text((*size)[0]).c_str();
  down = number_text((*size)[1]).c_str();
}

/// False if it describes pages of another size or kind.
bool update_ome_pixels(pugi::xml_node pixels, const Change& change, Losses& losses) {
  using ome_xml::set;
  if (ImageSize{pixels.attribute("SizeX").as_int(), pixels.attribute("SizeY").as_int()} != change.before.size)
    return !change.moves() && change.keeps_values;
  if (change.after.type == SampleType::half) return false;
  set(pixels, "SizeX", std::to_string(change.after.size.width));
  set(pixels, "SizeY", std::to_string(change.after.size.height));
  set(pixels, "Type", change.is_bilevel ? "bit" : type_name(change.after.type));
  pixels.attribute("BigEndian") = false;
  if (change.after.channels > 1) set(pixels, "Interleaved", "true");
  if (!change.keeps_values) pixels.remove_attribute("SignificantBits");
  if (change.before.channels != change.after.channels) {
    set(pixels, "SizeC",
        std::to_string(std::max(1, pixels.attribute("SizeC").as_int() / change.before.channels) *
                       change.after.channels));
    for (const pugi::xpath_node& channel : named(pixels, "Channel"))
      set(channel.node(), "SamplesPerPixel", std::to_string(change.after.channels));
  }
  if (change.moves()) update_ome_pixel_size(pixels, change, losses);
  return true;
}

std::string updated_ome(const std::string& layout, const Change& change, Losses& losses) {
  pugi::xml_document ome;
  if (!ome.load_string(layout.c_str(), pugi::parse_full)) return "";
  for (const pugi::xpath_node& pixels : named(ome, "Pixels")) {
    if (!update_ome_pixels(pixels.node(), change, losses)) return "";
  }
  // Planes in this very file need no name, and it may get another.
  for (const pugi::xpath_node& file : named(ome, "UUID")) {
    if (std::string_view(file.node().child_value()) == ome.document_element().attribute("UUID").value())
      file.parent().remove_child(file.node());
  }
  bool has_lost = false;
  for (const char* name : {"ROIRef", "ROI"}) {
    for (const pugi::xpath_node& region : named(ome, name))
      has_lost |= change.moves() && region.parent().remove_child(region.node());
  }
  const bool keeps_field = change.to_source.x == 0 && change.to_source.y == 0;
  for (const pugi::xpath_node& plane : named(ome, "Plane")) {
    for (const char* name : {"PositionX", "PositionY"})
      has_lost |= !keeps_field && plane.node().remove_attribute(name);
  }
  if (has_lost) losses.emplace_back("OME's regions and stage positions no longer hold; they are dropped");
  return ome_xml::text_of(ome);
}

}  // namespace

bool is_layout(const std::string& description) {
  return description.starts_with("ImageJ=") || description.starts_with("shape=(") ||
         description.starts_with("Aperio ") ||
         (description.starts_with('{') && description.find("\"shape\":") != std::string::npos) ||
         (description.starts_with('<') && description.find("OME>") != std::string::npos);
}

std::string updated_layout(const std::string& layout, const Change& change, Losses& losses) {
  std::string text;
  if (layout.starts_with("ImageJ=")) text = updated_imagej(layout, change, losses);
  if (layout.starts_with('{')) text = updated_tifffile(layout, change);
  if (layout.starts_with('<')) text = updated_ome(layout, change, losses);
  if (text.empty() && !layout.empty())
    losses.emplace_back("its description tells of other pages than the result's; it is dropped");
  return text;
}

std::int64_t planes_in_layout(const std::string& layout, const PixelFormat& plane) {
  if (layout.starts_with("ImageJ=")) return planes_in_imagej(layout);
  const Json description = layout.starts_with('{') ? parse_json(layout).value_or(Json()) : Json();
  double planes =
      description.contains("truncated") ? 1.0 / plane.channels / static_cast<double>(plane.size.pixels()) : 0;
  for (const std::int64_t side : shape_in(description)) planes *= static_cast<double>(side);
  return std::llround(std::clamp(planes, 1.0, 1e9));
}

}  // namespace gridkiln
