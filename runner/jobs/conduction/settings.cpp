#include "runner/jobs/conduction/settings.hpp"

#include <numeric>

#include "kernels/conduction/problem.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

using conduction::Curve;
using conduction::Method;

/// A duration has this many digits in ticks.
constexpr int kTickDigits = 18;

/// On a coarse grid a stable step is far too long to be accurate.
constexpr std::int64_t kFewestExplicitSteps = 1000;

Curve read_curve(const Node& node, bool is_steady) {
  if (node.is_scalar()) return Curve(node.number());
  std::vector<Curve::Point> points;
  for (const NodePtr& row : node["table"].items)
    points.push_back({row->items[0]->number(), row->items[1]->number()});
  return is_steady ? Curve(points.back()[1]) : Curve(std::move(points));
}

conduction::Material read_material(const Node& material, bool is_steady) {
  return {material["conductivity"].number(),
          is_steady ? 0 : material["density"].number() * material["heat_capacity"].number()};
}

conduction::Edge read_edge(const Node& edge, bool is_steady) {
  using enum conduction::EdgeKind;
  if (const Node* given = edge.find("temperature")) return {temperature, read_curve(*given, is_steady)};
  if (const Node* given = edge.find("flux")) return {flux, read_curve(*given, is_steady)};
  const Node* air = edge.find("convection");
  if (air == nullptr) return {};
  return {convection, read_curve((*air)["ambient"], is_steady), (*air)["h"].number()};
}

conduction::Plate<Shape> read_plate(const Node& section, bool is_steady) {
  const double cell = section["cell"].number();
  const Ruler ruler(cell);
  const auto whole_cells = [&](const Node& length) {
    return static_cast<int>(ruler(length.number()) / ruler.cell());
  };
  const auto in_cells = [&](const Node& length) {
    return whole_cells(length) +
           static_cast<double>(ruler(length.number()) % ruler.cell()) / static_cast<double>(ruler.cell());
  };
  conduction::Plate<Shape> plate{
      {whole_cells(section["size"]["width"]), whole_cells(section["size"]["height"])},
      cell,
      read_material(section["material"], is_steady)};
  for (const NodePtr& region : section["regions"].items)
    plate.material_regions.push_back(
        {read_shape_in_metres(*region, cell), read_material((*region)["material"], is_steady)});
  for (const NodePtr& heater : section["heaters"].items) {
    const Node* held = heater->find("temperature");
    plate.heaters.push_back({read_shape_in_metres(*heater, cell), held != nullptr,
                             read_curve(held != nullptr ? *held : (*heater)["power_density"], is_steady)});
  }
  for (std::size_t side = 0; side < kSides.size(); ++side)
    plate.edges[side] = read_edge(section["boundary"][kSides[side]], is_steady);
  for (const Entry& probe : section["probes"].entries)
    plate.probes.push_back({in_cells((*probe.value)["x"]), in_cells((*probe.value)["y"])});
  return plate;
}

double stable_step(const conduction::Plate<Shape>& plate) {
  std::vector<conduction::Material> materials{plate.material};
  for (const auto& region : plate.material_regions) materials.push_back(region.material);
  return conduction::stable_step(plate.grid, plate.cell, materials, plate.edges);
}

double a_given_temperature(const conduction::Plate<Shape>& plate) {
  for (const conduction::Edge& edge : plate.edges) {
    if (edge.fixes_temperature()) return edge.value.at(0);
  }
  const auto held = std::ranges::find(plate.heaters, true, &conduction::Heater<Shape>::is_held);
  return held != plate.heaters.end() ? held->value.at(0) : 0;
}

int decimals_needed(const Schedule& schedule, int tick_exponent) {
  std::int64_t common = std::gcd(schedule.last, schedule.every);
  for (const std::int64_t state : schedule.at) common = std::gcd(common, state);
  int places = -tick_exponent;
  for (; places > 0 && common % 10 == 0; common /= 10) --places;
  return places;
}

void read_times(const Node& section, ConductionSettings& settings) {
  const double duration = section["duration"].number();
  const int tick_exponent = Decimal::of(duration).magnitude() - kTickDigits;
  // A time above 0 has a tick at least.
  const auto ticks = [&](double seconds) {
    const Wide count = Decimal::of(std::min(seconds, duration)).truncated_to(tick_exponent).value_or(0);
    return std::max<std::int64_t>(static_cast<std::int64_t>(count), seconds > 0 ? 1 : 0);
  };
  const std::int64_t last = ticks(duration);
  Recording& recording = settings.recording =
      read_recording(section, last, [&](const Node& time) { return ticks(time.number()); });
  recording.axes.tick_exponent = tick_exponent;
  if (recording.frames) recording.frame_decimals = decimals_needed(*recording.frames, tick_exponent);

  const Node* given = section.find("time_step");
  std::int64_t longest = given != nullptr ? ticks(given->number()) : last;
  settings.method = section["method"].text == "implicit" ? Method::implicit_steps : Method::explicit_steps;
  if (settings.method == Method::explicit_steps)
    longest = std::min({longest, ticks(stable_step(settings.plate)), last / kFewestExplicitSteps});
  settings.timeline = Timeline(recording, std::max<std::int64_t>(longest, 1));
  const Timeline::Count count = settings.timeline.count_to(last);
  settings.steps = count.steps;
  settings.time_step = count.longest;
}

}  // namespace

Shape read_shape_in_metres(const Node& shaped, double cell) {
  const auto& [kind, where, shape] = shaped.entries[0];
  if (kind == "mask") return LocatedPath{shape->text, shape->where};
  const auto length = [&node = *shape](const char* key) { return node[key].number(); };
  if (kind == "circle") return Circle{length("x"), length("y"), length("radius"), cell};
  if (kind == "point") return cell_at(length("x"), length("y"), cell);
  return cells_in_rectangle(length("x"), length("y"), length("width"), length("height"), cell);
}

ConductionSettings read_conduction(const Node& section) {
  const bool is_steady = section.find("duration") == nullptr;
  ConductionSettings settings;
  settings.plate = read_plate(section, is_steady);
  settings.grid = settings.plate.grid;
  settings.precision = Precision::float64;
  settings.solver = {section["solver"]["tolerance"].number(), section["solver"]["max_iterations"].whole()};
  if (is_steady) {
    settings.steps = 1;
    settings.initial = a_given_temperature(settings.plate);  // so that it does not widen the colour range
    settings.recording = read_recording(section, 1, nullptr);
  } else {
    const double cell = settings.plate.cell;
    read_initial(
        section["initial"], [&](const Node& shaped) { return read_shape_in_metres(shaped, cell); }, settings);
    read_times(section, settings);
  }
  Recording& recording = settings.recording;
  recording.axes = {settings.plate.cell, recording.axes.tick_exponent, is_steady,
                    section["temperature_unit"].text};
  recording.final_spans_itself = !recording.range;
  return settings;
}

}  // namespace gridkiln::config
