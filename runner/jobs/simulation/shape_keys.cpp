#include "runner/jobs/simulation/shape_keys.hpp"

#include <algorithm>

#include "runner/base/mapped.hpp"

namespace gridkiln::config {
namespace {

constexpr std::array<std::string_view, 9> kShapes{"rect", "point",  "circle",   "mask",  "polygon",
                                                  "box",  "sphere", "cylinder", "labels"};

Point read_triple(const Node& node, const std::array<const char*, 3>& keys) {
  const Node* last = node.find(keys[2]);
  return {node[keys[0]].number(), node[keys[1]].number(), last != nullptr ? last->number() : 0};
}

}  // namespace

TypePtr point(const LengthTypes& lengths) {
  return map_with({required("x", lengths.position, "From the left edge."),
                   required("y", lengths.position, "Down from the top edge."),
                   optional("z", lengths.position, "From the front, in three dimensions.")});
}

TypePtr extents(const TypePtr& length, const std::string& help) {
  return map_with({required("width", length, help), required("height", length, help),
                   optional("depth", length, help + " It makes the job three-dimensional.")});
}

TypePtr shaped(const LengthTypes& lengths, const std::vector<Key>& more, ShapeRules rules) {
  const Key left = required("x", lengths.position, "Its left side.");
  const Key top = required("y", lengths.position, "Its top; y runs down.");
  const Key width = required("width", lengths.length, "To the right.");
  const Key height = required("height", lengths.length, "Downward.");
  const Key x = required("x", lengths.centre, "Its centre, from the left edge.");
  const Key y = required("y", lengths.centre, "Its centre, down from the top edge.");
  const Key z = required("z", lengths.centre, "Its centre, from the front.");
  const Key radius = required("radius", lengths.radius, "In the unit of x and y.");
  std::vector<Key> fields{
      optional("rect", map_with({left, top, width, height}),
               "A rectangle, without its right and bottom sides."),
      optional("point", point(lengths), "One cell."),
      optional("circle", map_with({x, y, radius}), "The cells with dx^2 + dy^2 <= radius^2."),
      optional("mask", input_file(),
               "An image or stack of the grid's size; it covers the pixels of at least half intensity."),
      optional("polygon", list_of(list_of(lengths.centre, {.min = 2, .max = 2}), {.min = 3}),
               "Its corners, as [[x, y], ...]."),
      optional("box",
               map_with({left, top, required("z", lengths.position, "Its front."), width, height,
                         required("depth", lengths.length, "To the back.")}),
               "A block, without its right, bottom and back sides."),
      optional("sphere", map_with({x, y, z, radius}), "The cells with dx^2 + dy^2 + dz^2 <= radius^2."),
      optional("cylinder",
               map_with({x, y, z, radius, required("axis", one_of({"x", "y", "z"}), "Along which it runs."),
                         required("length", lengths.length, "From that centre on.")}),
               "A rod, from the centre of its first end.")};
  if (rules.takes_labels)
    fields.push_back(optional("labels", input_file(),
                              "An image or stack of the grid's size, whose numbers pick materials."));
  fields.insert(fields.end(), rules.in_place_of_a_shape.begin(), rules.in_place_of_a_shape.end());
  const std::vector<std::string> shapes = mapped(fields, &Key::key);
  fields.insert(fields.end(), more.begin(), more.end());
  return map_with(
      fields,
      {.alternatives = shapes, .needs_alternative = rules.is_required, .check = std::move(rules.check)});
}

const Entry* shape_entry(const Node& shaped) {
  return !shaped.entries.empty() && std::ranges::count(kShapes, shaped.entries[0].key) != 0
             ? shaped.entries.data()
             : nullptr;
}

Point read_point(const Node& point) { return read_triple(point, kAxisNames); }

Shape read_shape(const Node& shaped) {
  const std::string& kind = shaped.entries[0].key;
  const Node& shape = *shaped.entries[0].value;
  if (kind == "mask") return LocatedPath{shape.text, shape.where};
  if (kind == "labels") return Labels{{shape.text, shape.where}, {}};
  if (kind == "polygon")
    return Polygon{mapped(shape.items, [](const NodePtr& corner) {
      return std::array{corner->items[0]->number(), corner->items[1]->number()};
    })};
  const Point place = read_point(shape);
  if (kind == "point") return place;
  if (kind == "rect" || kind == "box")
    return Block{place, read_triple(shape, kSizeNames), kind == "box" ? 3 : 2};
  Round round{place, shape["radius"].number()};
  if (kind == "sphere") round.axis.reset();
  if (kind == "cylinder")
    round = {place, round.radius, shape["axis"].text[0] - 'x', shape["length"].number()};
  return round;
}

bool check_dimensions(const Entry& entry, bool is_volume, Diagnostics& diagnostics) {
  const Node& node = *entry.value;
  const bool is_point =
      node.find("x") != nullptr && node.find("width") == nullptr && node.find("radius") == nullptr;
  const bool has_z = node.find("z") != nullptr;
  if (has_z == is_volume || (is_volume && !is_point)) return true;
  diagnostics.add(entry.where, is_volume ? "in three dimensions, a point needs a z"
                                         : (is_point ? "a z" : "a " + entry.key) +
                                               " needs three dimensions; give the job a depth");
  return false;
}

bool check_shape(const Node& shaped, const Mesh& mesh, Diagnostics& diagnostics) {
  const Entry& entry = shaped.entries[0];
  if (!check_dimensions(entry, mesh.grid.is_volume(), diagnostics)) return false;
  const Shape shape = read_shape(shaped);
  if (file_of(shape) != nullptr || box_around(shape, mesh)) return true;
  diagnostics.add(entry.where,
                  fmt::format("this {} covers no cell of the {} grid", entry.key, size_text(mesh.grid)));
  return false;
}

}  // namespace gridkiln::config
