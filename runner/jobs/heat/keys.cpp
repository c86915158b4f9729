// What the `heat` section may say.
#include <cfloat>
#include <cmath>

#include "runner/base/mapped.hpp"
#include "runner/jobs/heat/settings.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

std::string check_pairs(const Node& sides) {
  for (const std::size_t first : {0, 2, 4}) {
    if ((sides[kSides[first]].text == "periodic") == (sides[kSides[first + 1]].text == "periodic")) continue;
    return std::string(kSides[first]) + " and " + kSides[first + 1] + " must both be periodic, or neither";
  }
  return "";
}

std::string check_window(const Node& heater) {
  const Node* until = heater.find("until");
  return until != nullptr && until->whole() <= heater["from"].whole() ? "until must be later than from" : "";
}

GridSize read_grid(const Node& grid) {
  const Node* depth = grid.find("depth");
  return {grid["width"].small_whole(), grid["height"].small_whole(),
          depth != nullptr ? depth->small_whole() : 0};
}

Cell read_cell(const Point& place) {
  return {static_cast<int>(place[0]), static_cast<int>(place[1]), static_cast<int>(place[2])};
}

heat::Edge read_heat_edge(const Node& sides, Side side) {
  if (sides.find(kSides[side]) == nullptr) return {};
  const Node& edge = sides[kSides[side]];
  if (const Node* temperature = edge.find("temperature"))
    return {heat::EdgeKind::fixed, temperature->number()};
  return {edge.text == "periodic" ? heat::EdgeKind::periodic : heat::EdgeKind::insulated};
}

void check_fits_float32(const Node& node, Diagnostics& diagnostics) {
  for (const NodePtr& item : node.items) check_fits_float32(*item, diagnostics);
  for (const Entry& entry : node.entries) {
    if (entry.value->kind != Node::Kind::number) {
      check_fits_float32(*entry.value, diagnostics);
    } else if (std::abs(entry.value->number()) > FLT_MAX) {
      diagnostics.add(entry.value->where,
                      entry.key + " is beyond 3.4e38, the limit of float32; use precision: float64");
    }
  }
}

HeatSettings read_heat(const Node& heat) {
  HeatSettings settings;
  settings.grid = read_grid(heat["grid"]);
  settings.grid_place = heat["grid"].where;
  settings.k = heat["k"].number();
  settings.steps = heat["steps"].whole();
  settings.precision = heat["precision"].text == "float64" ? Precision::float64 : Precision::float32;
  read_initial(heat["initial"], settings);
  const Node& sides = heat["boundary"];
  settings.edges = {read_heat_edge(sides, kLeft),  read_heat_edge(sides, kRight),
                    read_heat_edge(sides, kTop),   read_heat_edge(sides, kBottom),
                    read_heat_edge(sides, kFront), read_heat_edge(sides, kBack)};
  settings.heaters = mapped(heat["heaters"].items, [](const NodePtr& item) {
    const Node* until = item->find("until");
    return TimedPatch{{read_shape(*item), (*item)["temperature"].number()},
                      (*item)["from"].whole(),
                      until != nullptr ? until->whole() : heat::kForever};
  });
  settings.recording = read_recording(heat, Mesh(settings.grid), settings.steps,
                                      [](const Node& time, bool /*is_interval*/) { return time.whole(); });
  settings.probes = mapped(settings.recording.probe_places, read_cell);
  return settings;
}

}  // namespace

TypePtr heat_section() {
  const LengthTypes cells{whole_number(-kLongestSide, kLongestSide), whole_number(1, kLongestSide),
                          number({-kLongestSide, kLongestSide}), number({0, kLongestSide})};
  const TypePtr state = whole_number(0, kMostSteps);
  const TypePtr edge =
      word_or({"insulated", "periodic"},
              map_with({required("temperature", number(), "Of the neighbours beyond the edge.")}));
  const TypePtr heater = shaped(cells,
                                {required("temperature", number(), "What its cells are held at."),
                                 defaulted("from", state, "0", "The first state in which it is on."),
                                 optional("until", state, "The first state in which it is off again.")},
                                {check_window});
  return map_with(
      {required("grid", extents(cells.length, "In cells."), "The size of the grid."),
       required("k", number({0, 0.25, true, "above that the scheme is unstable"}),
                "The rate: a step adds k times the difference to each neighbour. With a depth, at most 1/6."),
       required("steps", state, "State t is the grid after t steps."),
       defaulted("precision", one_of({"float32", "float64"}), "float32",
                 "Choose float64 to approach a steady state."),
       defaulted("initial", initial(cells), "0",
                 "The temperatures at the start. A bare number is short for {value: N}."),
       defaulted("boundary", boundary(edge, edge, check_pairs), "insulated",
                 "One condition for all edges, or one each for left, right, top, bottom, front and back."),
       defaulted("heaters", list_of(heater), "[]",
                 "Shapes held at a temperature. Where they overlap, the later one wins."),
       defaulted("probes", dictionary_of(point(cells)), "{}",
                 "Named cells, whose temperatures go to probes.csv."),
       defaulted("record", recording(whole_number(1, kMostSteps), state, cells.position), "{}",
                 "What is written, and at which steps. By default, only the last state.")},
      {.adjust = [](Node& heat) { drop_implied_sides(heat, "grid"); }});
}

std::shared_ptr<const HeatSettings> check_and_read_heat(const Node& heat, Diagnostics& diagnostics) {
  bool is_valid = !heat.is_broken;
  if (const Node* size = heat.valid("grid")) {
    const Mesh mesh(read_grid(*size));
    const GridSize grid = mesh.grid;
    for (const Node* list : {heat.find("heaters"), heat["initial"].find("regions")}) {
      for (const NodePtr& item : list != nullptr ? list->items : std::vector<NodePtr>{}) {
        if (!item->is_broken) check_shape(*item, mesh, diagnostics);
      }
    }
    is_valid &= check_places(heat, mesh, "the " + size_text(grid) + " grid; cells count from 0", diagnostics);
    if (1.0 * grid.width * grid.height * grid.layers() > kMostSteps) {
      diagnostics.add(size->where, "a grid may not have more than 1e15 cells");
      is_valid = false;
    }
    if (const Node* k = heat.valid("k"); k != nullptr && grid.is_volume() && k->number() > 1.0 / 6)
      diagnostics.add(k->where,
                      "in three dimensions k must be at most 1/6, or 0.16666 (above that the scheme is "
                      "unstable), but is " +
                          k->text);
  }
  if (const Node* steps = heat.valid("steps"))
    check_recorded_times(heat["record"], 0, steps->number(), "state", diagnostics);
  if (const Node* precision = heat.valid("precision"); precision != nullptr && precision->text == "float32") {
    check_fits_float32(heat, diagnostics);
  }
  return is_valid ? std::make_shared<const HeatSettings>(read_heat(heat)) : nullptr;
}

}  // namespace gridkiln::config
