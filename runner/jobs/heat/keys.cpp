// What the `heat` section may say.
#include <cfloat>
#include <cmath>

#include "runner/base/mapped.hpp"
#include "runner/jobs/heat/settings.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

std::string check_pairs(const Node& sides) {
  for (const std::size_t first : {0, 2}) {
    if ((sides[kSides[first]].text == "periodic") == (sides[kSides[first + 1]].text == "periodic")) continue;
    return std::string(kSides[first]) + " and " + kSides[first + 1] + " must both be periodic, or neither";
  }
  return "";
}

std::string check_window(const Node& heater) {
  const Node* until = heater.find("until");
  return until != nullptr && until->whole() <= heater["from"].whole() ? "until must be later than from" : "";
}

GridSize read_grid(const Node& grid) { return {grid["width"].small_whole(), grid["height"].small_whole()}; }

Cell read_cell(const Node& cell) { return {cell["x"].small_whole(), cell["y"].small_whole()}; }

Shape read_shape(const Node& patch) {
  if (const Node* mask = patch.find("mask")) return LocatedPath{mask->text, mask->where};
  if (const Node* circle = patch.find("circle")) {
    return Circle{(*circle)["x"].number(), (*circle)["y"].number(), (*circle)["radius"].number()};
  }
  const Node* rect = patch.find("rect");
  const Cell corner = read_cell(rect != nullptr ? *rect : patch["point"]);
  const GridSize size = rect != nullptr ? read_grid(*rect) : GridSize{1, 1};
  return Box{corner.x, corner.y, size.width, size.height};
}

heat::Edge read_heat_edge(const Node& edge) {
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
  settings.k = heat["k"].number();
  settings.steps = heat["steps"].whole();
  settings.precision = heat["precision"].text == "float64" ? Precision::float64 : Precision::float32;
  read_initial(heat["initial"], read_shape, settings);
  const Node& sides = heat["boundary"];
  settings.edges = {read_heat_edge(sides["left"]), read_heat_edge(sides["right"]),
                    read_heat_edge(sides["top"]), read_heat_edge(sides["bottom"])};
  settings.heaters = mapped(heat["heaters"].items, [](const NodePtr& item) {
    const Node* until = item->find("until");
    return TimedPatch{{read_shape(*item), (*item)["temperature"].number()},
                      (*item)["from"].whole(),
                      until != nullptr ? until->whole() : heat::kForever};
  });
  settings.recording = read_recording(heat, settings.steps, &Node::whole);
  for (const Entry& probe : heat["probes"].entries) settings.probes.push_back(read_cell(*probe.value));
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
                                check_window);
  return map_with({required("grid",
                            map_with({required("width", cells.length, "In cells."),
                                      required("height", cells.length, "In cells.")}),
                            "The size of the grid."),
                   required("k", number({0, 0.25, true, "above that the scheme is unstable"}),
                            "The rate: a step adds k * (the sum of the four neighbours - 4 * the cell)."),
                   required("steps", state, "State t is the grid after t steps."),
                   defaulted("precision", one_of({"float32", "float64"}), "float32",
                             "Choose float64 to approach a steady state."),
                   defaulted("initial", initial(cells), "0",
                             "The temperatures at the start. A bare number is short for {value: N}."),
                   defaulted("boundary", boundary(edge, check_pairs), "insulated",
                             "One condition for all edges, or one each for left, right, top and bottom."),
                   defaulted("heaters", list_of(heater), "[]",
                             "Shapes held at a temperature. Where they overlap, the later one wins."),
                   defaulted("probes", dictionary_of(point(cells)), "{}",
                             "Named cells, whose temperatures go to probes.csv."),
                   defaulted("record", recording(whole_number(1, kMostSteps), state), "{}",
                             "What is written, and at which steps. By default, only the last state.")});
}

std::shared_ptr<const HeatSettings> check_and_read_heat(const Node& heat, Diagnostics& diagnostics) {
  if (const Node* size = heat.valid("grid")) {
    const GridSize grid = read_grid(*size);
    check_shapes(heat.find("heaters"), grid, read_shape, diagnostics);
    check_shapes(heat["initial"].find("regions"), grid, read_shape, diagnostics);
    const auto is_inside = [&](const Node& probe) {
      const Cell cell = read_cell(probe);
      return clip({cell.x, cell.y, 1, 1}, grid).has_value();
    };
    check_probes(heat["probes"], is_inside, "the " + size_text(grid) + " grid; cells count from 0",
                 diagnostics);
    if (grid.cells() > kMostSteps) diagnostics.add(size->where, "a grid may not have more than 1e15 cells");
  }
  if (const Node* steps = heat.valid("steps"))
    check_recorded_times(heat["record"], *steps, "state", diagnostics);
  if (const Node* precision = heat.valid("precision"); precision != nullptr && precision->text == "float32") {
    check_fits_float32(heat, diagnostics);
  }
  return heat.is_broken ? nullptr : std::make_shared<const HeatSettings>(read_heat(heat));
}

}  // namespace gridkiln::config
