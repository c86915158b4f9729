// A GeoTIFF's place on the map, which follows its pixels.
#include <pugixml.hpp>
#include <sstream>

#include "runner/formats/image/metadata.hpp"

namespace gridkiln {
namespace {

constexpr std::uint16_t kPixelScale = 33550;
constexpr std::uint16_t kTiePoints = 33922;
constexpr std::uint16_t kTransformation = 34264;
constexpr std::uint16_t kGeoKeys = 34735;
constexpr std::uint16_t kGdalItems = 42112;
constexpr std::uint16_t kRationalPolynomials = 50844;

/// Whether whole coordinates are the pixels' centres, and not their corners.
bool counts_from_centres(const Tags& geo) {
  const std::vector<double> keys = geo.numbers(kGeoKeys);
  for (std::size_t at = 4; at + 3 < keys.size(); at += 4) {
    if (keys[at] == 1025) return keys[at + 3] == 2;
  }
  return false;
}

void move_on_the_map(Tags& geo, const filters::Affine& to_source) {
  const std::vector<double> scale = geo.numbers(kPixelScale);
  const std::vector<double> matrix = geo.numbers(kTransformation);
  std::vector<double> ties = geo.numbers(kTiePoints);
  const bool has_scale = scale.size() >= 2 && ties.size() >= 6;
  if (!has_scale && matrix.size() != 16) {
    // Ground control points keep their places on the map, and get new ones in the image.
    for (std::size_t at = 0; at + 5 < ties.size(); at += 6)
      std::ranges::copy(to_source.inverse()(ties[at], ties[at + 1]), &ties[at]);
    if (!ties.empty()) geo[kTiePoints] = Tag::of(Tag::doubles, ties);
    return;
  }
  const filters::Affine before =
      has_scale ? filters::Affine{scale[0],
                                  0,
                                  0,
                                  -scale[1],
                                  ties[3] - ties[0] * scale[0],
                                  ties[4] + ties[1] * scale[1]}
                : filters::Affine{matrix[0], matrix[1], matrix[4], matrix[5], matrix[3], matrix[7]};
  const filters::Affine map = before * to_source;
  for (const std::uint16_t tag : {kPixelScale, kTiePoints, kTransformation}) geo.erase(tag);
  const double height = has_scale ? ties[5] : matrix[11];
  const double height_scale = has_scale ? (scale.size() > 2 ? scale[2] : 0) : matrix[10];
  if (map.xy == 0 && map.yx == 0 && map.xx > 0 && map.yy < 0) {
    geo[kPixelScale] = Tag::of(Tag::doubles, {map.xx, -map.yy, height_scale});
    geo[kTiePoints] = Tag::of(Tag::doubles, {0, 0, 0, map.x, map.y, height});
  } else {
    geo[kTransformation] = Tag::of(Tag::doubles, {map.xx, map.xy, 0, map.x, map.yx, map.yy, 0, map.y, 0, 0,
                                                  height_scale, height, 0, 0, 0, 1});
  }
}

void update_gdal_items(Tags& geo, const Change& change, Losses& losses) {
  pugi::xml_document items;
  items.load_string(geo.text(kGdalItems).c_str());
  for (const pugi::xpath_node& found : items.select_nodes("/*/Item")) {
    const std::string name = found.node().attribute("name").value();
    const std::string role = found.node().attribute("role").value();
    const bool is_of_values = role == "scale" || role == "offset" || role == "unittype";
    const bool is_lost = (!found.node().attribute("sample").empty() && !change.keeps_bands) ||
                         (is_of_values && !change.keeps_scale);
    if (is_lost) losses.push_back("GDAL's " + name + " no longer holds for its bands; it is dropped");
    if (is_lost || name.starts_with("STATISTICS_")) found.parent().remove_child(found.node());
  }
  std::ostringstream text;
  items.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  geo[kGdalItems] = Tag::of(text.str());
}

}  // namespace

void update_geo(Tags& geo, const Change& change, Losses& losses) {
  if (geo.contains(kGdalItems) && (change.moves() || !change.keeps_values))
    update_gdal_items(geo, change, losses);
  if (geo.empty() || !change.moves()) return;
  const double half = counts_from_centres(geo) ? 0.5 : 0;
  move_on_the_map(geo, filters::Affine{.x = -half, .y = -half} * change.to_source *
                           filters::Affine{.x = half, .y = half});
  if (geo.erase(kRationalPolynomials) != 0)
    losses.emplace_back("its camera model (RPC) no longer holds; it is dropped");
}

}  // namespace gridkiln
