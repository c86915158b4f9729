#include "runner/formats/image/stacks.hpp"

#include "runner/base/text/json.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/formats/image/ome.hpp"

namespace gridkiln {
namespace {

constexpr std::string_view kOmeAxes = "CZT";

std::string of_axis(const char* prefix, int axis) { return prefix + std::string(1, kOmeAxes[axis]); }

/// Empty unless it describes just one image.
pugi::xml_node only_pixels(pugi::xml_document& ome, const std::string& layout) {
  if (!layout.starts_with('<') || !ome.load_string(layout.c_str(), pugi::parse_full)) return {};
  const pugi::xpath_node_set all = ome_xml::named(ome, "Pixels");
  return all.size() == 1 ? all[0].node() : pugi::xml_node();
}

std::optional<StackAxes> ome_axes(const std::string& layout, int channels, int pages) {
  pugi::xml_document ome;
  const pugi::xml_node pixels = only_pixels(ome, layout);
  const std::string order = pixels.attribute("DimensionOrder").value();
  if (!order.starts_with("XY") || !std::ranges::is_permutation(order.substr(2), kOmeAxes))
    return std::nullopt;
  StackAxes axes;
  for (int axis = 0; axis < 3; ++axis) {
    axes.order[axis] = static_cast<int>(kOmeAxes.find(order[2 + axis]));
    const int size = pixels.attribute(of_axis("Size", axis).c_str()).as_int();
    axes.sizes[axis] = std::max(1, axis == kAxisC ? size / channels : size);
  }
  if (!axes.has_pages(pages)) return std::nullopt;
  for (const pugi::xpath_node& data : ome_xml::named(pixels, "TiffData")) {
    for (int axis = 0; axis < 3; ++axis) {
      if (data.node().attribute(of_axis("First", axis).c_str()).as_int() !=
          axes.position(data.node().attribute("IFD").as_int(), axis))
        return std::nullopt;
    }
  }
  return axes;
}

/// Renumbers the elements that tell of a plane that stays, and removes the others.
void cut_ome_planes(pugi::xml_node pixels, const StackCut& cut) {
  for (const pugi::xpath_node& plane : ome_xml::named(pixels, "Plane")) {
    bool stays = !cut.projected;
    for (int axis = 0; axis < 3; ++axis) {
      pugi::xml_attribute position = plane.node().attribute(of_axis("The", axis).c_str());
      stays = stays && cut.keeps(axis, position.as_int());
      position = position.as_int() - cut.first[axis];
    }
    if (!stays) pixels.remove_child(plane.node());
  }
  int number = 0;
  for (const pugi::xpath_node& channel : ome_xml::named(pixels, "Channel")) {
    if (!cut.keeps(kAxisC, number++)) {
      pixels.remove_child(channel.node());
    } else if (cut.projected == kAxisC) {
      for (const char* name : {"Name", "Color", "Fluor", "EmissionWavelength", "ExcitationWavelength"})
        channel.node().remove_attribute(name);
    }
  }
  number = 0;
  for (const pugi::xpath_node& data : ome_xml::named(pixels, "TiffData")) {
    if (number++ > 0) {
      pixels.remove_child(data.node());
      continue;
    }
    data.node().remove_attributes();
    data.node().remove_children();
    ome_xml::set(data.node(), "IFD", "0");
    ome_xml::set(data.node(), "PlaneCount", std::to_string(cut.after.pages()));
  }
}

std::string cut_ome(const std::string& layout, const StackCut& cut, Losses& losses) {
  pugi::xml_document ome;
  pugi::xml_node pixels = only_pixels(ome, layout);
  for (int axis = 0; axis < 3; ++axis) {
    pugi::xml_attribute size = pixels.attribute(of_axis("Size", axis).c_str());
    size = size.as_int() / cut.before.sizes[axis] * cut.after.sizes[axis];
  }
  for (const std::string unit : {"", "Unit"}) {
    if (cut.projected == kAxisZ) pixels.remove_attribute(("PhysicalSizeZ" + unit).c_str());
    if (cut.projected == kAxisT) pixels.remove_attribute(("TimeIncrement" + unit).c_str());
  }
  cut_ome_planes(pixels, cut);
  bool has_lost = false;
  for (const char* name : {"ROIRef", "ROI"}) {
    for (const pugi::xpath_node& region : ome_xml::named(ome, name))
      has_lost |= region.parent().remove_child(region.node());
  }
  if (has_lost) losses.emplace_back("OME's regions are for other planes; they are dropped");
  return ome_xml::text_of(ome);
}

/// The sides that count the pages become one, or none for a single page.
std::string cut_tifffile(const std::string& layout, const StackCut& cut) {
  Json description = parse_json(layout).value_or(Json());
  if (!description.contains("shape") || !description["shape"].is_array()) return "";
  Json& shape = description["shape"];
  std::size_t sides = 0;
  for (double pages = 1; pages != cut.before.pages(); ++sides) {
    if (shape.empty() || !shape[0].is_number()) return "";
    pages *= shape[0].get<double>();
    shape.erase(0);
  }
  const bool is_stack = cut.after.pages() > 1;
  if (is_stack) shape.insert(shape.begin(), cut.after.pages());
  if (description.contains("axes") && description["axes"].is_string()) {
    std::string axes = description["axes"];
    description["axes"] = is_stack && sides == 1 ? axes : axes.replace(0, sides, is_stack ? "Q" : "");
  }
  return on_one_line(description);
}

}  // namespace

StackAxes stack_axes(const std::string& layout, int channels, int pages) {
  const StackAxes plain{{1, pages, 1}};
  if (layout.starts_with("ImageJ="))
    return imagej_axes(layout).has_pages(pages) ? imagej_axes(layout) : plain;
  if (!layout.starts_with('<') || pages == 1) return plain;
  if (const std::optional<StackAxes> axes = ome_axes(layout, channels, pages)) return *axes;
  throw ImageError(
      "its OME description does not tell of one stack, with all planes in this file and in order");
}

void cut_stack(Metadata& first, const StackCut& cut, Losses& losses) {
  std::string& layout = first.layout;
  if (cut.before.sizes == cut.after.sizes || layout.empty()) return;
  if (layout.starts_with("ImageJ=")) return cut_imagej(first, cut, losses);
  layout = layout.starts_with('<') ? cut_ome(layout, cut, losses) : cut_tifffile(layout, cut);
  if (layout.empty())
    losses.emplace_back("its description tells of other pages than the result's; it is dropped");
}

std::optional<PixelArea> pixel_area(const Metadata& first) {
  if (first.layout.starts_with("ImageJ=")) return imagej_pixel_area(first);
  pugi::xml_document ome;
  const pugi::xml_node pixels = only_pixels(ome, first.layout);
  const PixelArea found{
      pixels.attribute("PhysicalSizeX").as_double() * pixels.attribute("PhysicalSizeY").as_double(),
      pixels.attribute("PhysicalSizeXUnit").as_string("µm")};
  const bool has_one_unit = found.unit == pixels.attribute("PhysicalSizeYUnit").as_string("µm");
  return found.area > 0 && has_one_unit ? std::optional(found) : std::nullopt;
}

}  // namespace gridkiln
