// What the `heat` section may say.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "runner/spec/heat_settings.hpp"
#include "runner/spec/sections.hpp"

namespace gridkiln {
namespace spec {
namespace {

constexpr int kLongestSide = 1'000'000'000;
constexpr std::int64_t kMostSteps = 1'000'000'000'000'000;
constexpr int kDefaultFrameSize = 2048;
constexpr std::array kSides{"left", "right", "top", "bottom"};

TypePtr position() { return whole_number(-kLongestSide, kLongestSide); }
TypePtr length() { return whole_number(1, kLongestSide); }
TypePtr state() { return whole_number(0, kMostSteps); }
TypePtr point() { return record({required("x", position()), required("y", position())}); }

/// One condition for all four edges, or one for each.
class Boundary final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (!is_for_all(*node)) return sides_->resolve(node, key, resolver);
    NodePtr edge = resolver.resolve(*edge_, node, key);
    return edge->is_broken ? edge : on_all_sides(edge);
  }
  [[nodiscard]] std::string describe() const override {
    return edge_->describe() + ", or " + sides_->describe();
  }
  [[nodiscard]] const Type* child(std::string_view key) const override { return sides_->child(key); }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    if (key == "temperature") return edge_->longhand(node, key);
    return is_for_all(*node) ? on_all_sides(node) : node;
  }

 private:
  static bool is_for_all(const Node& node) { return node.is_scalar() || node.find("temperature") != nullptr; }

  static NodePtr on_all_sides(const NodePtr& edge) {
    std::vector<Entry> entries;
    entries.reserve(kSides.size());
    for (const char* side : kSides) entries.push_back({side, edge->where, edge});
    return make_map(edge->where, std::move(entries));
  }

  static std::string check_pairs(const Node& sides) {
    for (const std::size_t first : {0, 2}) {
      if ((sides[kSides[first]].text == "periodic") == (sides[kSides[first + 1]].text == "periodic"))
        continue;
      return std::string(kSides[first]) + " and " + kSides[first + 1] + " must both be periodic, or neither";
    }
    return "";
  }

  TypePtr edge_ = word_or({"insulated", "periodic"}, record({required("temperature", number())}));
  TypePtr sides_ = record({defaulted("left", edge_, "insulated"), defaulted("right", edge_, "insulated"),
                           defaulted("top", edge_, "insulated"), defaulted("bottom", edge_, "insulated")},
                          {.check = check_pairs});
};

TypePtr patch(const std::vector<Field>& more) {
  const TypePtr coordinate = number({-kLongestSide, kLongestSide});
  std::vector<Field> fields{
      optional("rect", record({required("x", position()), required("y", position()),
                               required("width", length()), required("height", length())})),
      optional("point", point()),
      optional("circle", record({required("x", coordinate), required("y", coordinate),
                                 required("radius", number({0, kLongestSide}))})),
      optional("mask", input_file()), required("temperature", number())};
  fields.insert(fields.end(), more.begin(), more.end());
  const auto check = [](const Node& node) -> std::string {
    const Node* until = node.find("until");
    return until != nullptr && until->whole() <= node["from"].whole() ? "until must be later than from" : "";
  };
  return record(
      fields,
      {.alternatives = {"rect", "point", "circle", "mask"}, .needs_alternative = true, .check = check});
}

TypePtr initial() {
  const auto check = [](const Node& noise) -> std::string {
    const double span = noise["max"].number() - noise["min"].number();
    if (span < 0) return "the max of noise may not be below its min";
    return std::isfinite(span) ? "" : "the min and max of noise are too far apart";
  };
  const TypePtr noise =
      record({defaulted("min", number(), "0"), defaulted("max", number(), "1"),
              defaulted("seed", whole_number(0, std::numeric_limits<std::uint64_t>::max()), "0")},
             {.check = check});
  return record({defaulted("value", number(), "0"), optional("noise", noise), optional("file", input_file()),
                 defaulted("regions", list_of(patch({})), "[]")},
                {.alternatives = {"value", "noise", "file"}, .bare_key = "value"});
}

TypePtr recording() {
  const auto scheduled = [](std::vector<Field> fields) {
    fields.insert(fields.begin(), {optional("every", whole_number(1, kMostSteps)),
                                   defaulted("at", list_of(state(), {.takes_bare_item = true}), "[]")});
    return record(std::move(fields), {.alternatives = {"every", "at"}});
  };
  std::vector<std::string> colormaps = colormap_names();
  colormaps.emplace_back("none");
  return record(
      {defaulted("snapshots", scheduled({defaulted("compression", one_of({"none", "gzip"}), "none")}), "{}"),
       optional(
           "frames",
           scheduled({defaulted("colormap", one_of(colormaps), "inferno"), optional("range", interval()),
                      defaulted("max_size", whole_number(1, 32768), std::to_string(kDefaultFrameSize))})),
       defaulted("probes", scheduled({}), "{}")});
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

std::vector<Patch> read_patches(const Node& list) {
  std::vector<Patch> patches;
  for (const NodePtr& item : list.items) {
    Patch& patch = patches.emplace_back(Patch{read_shape(*item), (*item)["temperature"].number()});
    if (const Node* from = item->find("from")) patch.from = from->whole();
    if (const Node* until = item->find("until")) patch.until = until->whole();
  }
  return patches;
}

heat::Edge read_edge(const Node& edge) {
  if (const Node* temperature = edge.find("temperature"))
    return {heat::EdgeKind::fixed, temperature->number()};
  return {edge.text == "periodic" ? heat::EdgeKind::periodic : heat::EdgeKind::insulated};
}

Schedule read_schedule(const Node& node, std::int64_t steps) {
  if (const Node* every = node.find("every")) return {steps, every->whole()};
  std::set<std::int64_t> states;
  for (const NodePtr& item : node["at"].items) states.insert(item->whole());
  states.erase(steps);
  return {steps, 0, {states.begin(), states.end()}};
}

Recording read_recording(const Node& record, std::int64_t steps) {
  Recording recording;
  recording.snapshots = read_schedule(record["snapshots"], steps);
  recording.compresses = record["snapshots"]["compression"].text == "gzip";
  recording.probes = read_schedule(record["probes"], steps);
  recording.max_size = kDefaultFrameSize;
  if (const Node* frames = record.find("frames")) {
    recording.frames = read_schedule(*frames, steps);
    recording.colormap = colormap_named((*frames)["colormap"].text);
    recording.max_size = (*frames)["max_size"].small_whole();
    if (const Node* range = frames->find("range"))
      recording.range = {range->items[0]->number(), range->items[1]->number()};
  }
  return recording;
}

std::string describe(GridSize grid) {
  return std::to_string(grid.width) + " by " + std::to_string(grid.height) + " grid";
}

void check_patches(const Node* list, GridSize grid, Diagnostics& diagnostics) {
  if (list == nullptr) return;
  for (const NodePtr& item : list->items) {
    if (item->is_broken) continue;
    const Shape shape = read_shape(*item);
    const auto* box = std::get_if<Box>(&shape);
    const auto* circle = std::get_if<Circle>(&shape);
    if ((box != nullptr && !clip(*box, grid)) || (circle != nullptr && !covers_a_cell(*circle, grid))) {
      diagnostics.add(item->entries[0].where,
                      "this " + item->entries[0].key + " covers no cell of the " + describe(grid));
    }
  }
}

void check_probes(const Node& probes, GridSize grid, Diagnostics& diagnostics) {
  for (const Entry& probe : probes.entries) {
    if (probe.key == "time" || probe.key.empty())
      diagnostics.add(probe.where, "a probe cannot be named " + quote(probe.key));
    if (probe.value->is_broken) continue;
    const Cell cell = read_cell(*probe.value);
    if (!clip({cell.x, cell.y, 1, 1}, grid)) {
      diagnostics.add(probe.where, "probe " + quote(probe.key) + " lies outside the " + describe(grid) +
                                       "; cells count from 0");
    }
  }
}

void check_recorded_states(const Node& record, std::int64_t steps, Diagnostics& diagnostics) {
  for (const Entry& entry : record.entries) {
    const Node* states = entry.value->sound("at");
    for (const NodePtr& item : states != nullptr ? states->items : std::vector<NodePtr>{}) {
      if (item->whole() <= steps) continue;
      diagnostics.add(item->where,
                      "state " + item->text + " comes after the last one, " + std::to_string(steps));
    }
  }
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

}  // namespace

TypePtr heat_section() {
  return record(
      {required("grid", record({required("width", length()), required("height", length())})),
       required("k", number({0, 0.25, true, "above that the scheme is unstable"})),
       required("steps", state()), defaulted("precision", one_of({"float32", "float64"}), "float32"),
       defaulted("initial", initial(), "0"), defaulted("boundary", std::make_shared<Boundary>(), "insulated"),
       defaulted("heaters", list_of(patch({defaulted("from", state(), "0"), optional("until", state())})),
                 "[]"),
       defaulted("probes", dictionary_of(point()), "{}"), defaulted("record", recording(), "{}")});
}

void check_heat(const Node& heat, Diagnostics& diagnostics) {
  if (const Node* size = heat.sound("grid")) {
    const GridSize grid = read_grid(*size);
    check_patches(heat.find("heaters"), grid, diagnostics);
    check_patches(heat["initial"].find("regions"), grid, diagnostics);
    check_probes(heat["probes"], grid, diagnostics);
    if (grid.cells() > kMostSteps) diagnostics.add(size->where, "a grid may not have more than 1e15 cells");
  }
  if (const Node* steps = heat.sound("steps"))
    check_recorded_states(heat["record"], steps->whole(), diagnostics);
  if (const Node* precision = heat.sound("precision"); precision != nullptr && precision->text == "float32") {
    check_fits_float32(heat, diagnostics);
  }
}

}  // namespace spec

HeatSettings heat_settings(const Job& job) {
  const spec::Node& heat = *job.settings;
  HeatSettings settings;
  settings.grid = spec::read_grid(heat["grid"]);
  settings.k = heat["k"].number();
  settings.steps = heat["steps"].whole();
  settings.precision = heat["precision"].text == "float64" ? Precision::float64 : Precision::float32;
  const spec::Node& initial = heat["initial"];
  if (const spec::Node* noise = initial.find("noise")) {
    settings.initial =
        Noise{(*noise)["min"].number(), (*noise)["max"].number(), std::stoull((*noise)["seed"].text)};
  } else if (const spec::Node* file = initial.find("file")) {
    settings.initial = LocatedPath{file->text, file->where};
  } else {
    settings.initial = initial["value"].number();
  }
  settings.regions = spec::read_patches(initial["regions"]);
  const spec::Node& sides = heat["boundary"];
  settings.edges = {spec::read_edge(sides["left"]), spec::read_edge(sides["right"]),
                    spec::read_edge(sides["top"]), spec::read_edge(sides["bottom"])};
  settings.heaters = spec::read_patches(heat["heaters"]);
  settings.recording = spec::read_recording(heat["record"], settings.steps);
  for (const spec::Entry& probe : heat["probes"].entries) {
    settings.recording.probe_names.push_back(probe.key);
    settings.probes.push_back(spec::read_cell(*probe.value));
  }
  return settings;
}

}  // namespace gridkiln
