#include "runner/jobs/simulation/keys.hpp"

#include <algorithm>
#include <cmath>

#include "runner/base/mapped.hpp"
#include "runner/config/schema.hpp"
#include "runner/job/colormap_choices.hpp"

namespace gridkiln::config {
namespace {

constexpr int kDefaultFrameSize = 2048;

class Boundary final : public Type {
 public:
  Boundary(TypePtr edge, MapCheck check) : edge_(std::move(edge)) {
    const auto key = [&](const char* side) {
      return defaulted(side, edge_, "insulated", "The condition on that edge.");
    };
    sides_ = map_with(mapped(kSides, key), {.check = std::move(check)});
  }

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (!is_for_all(*node)) return sides_->resolve(node, key, resolver);
    NodePtr edge = resolver.resolve(*edge_, node, key);
    return edge->is_broken ? edge : on_all_sides(edge);
  }
  [[nodiscard]] std::string describe() const override {
    return edge_->describe() + ", or " + sides_->describe();
  }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    return any_of({edge_->schema(part), sides_->schema(part)});
  }
  [[nodiscard]] const Type* child(std::string_view key) const override {
    return is_edge_key(key) ? edge_->child(key) : sides_->child(key);
  }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    if (is_edge_key(key)) return edge_->longhand(node, key);
    return is_for_all(*node) ? on_all_sides(node) : node;
  }

 private:
  [[nodiscard]] bool is_edge_key(std::string_view key) const { return edge_->child(key) != nullptr; }

  [[nodiscard]] bool is_for_all(const Node& node) const {
    return node.is_scalar() ||
           std::ranges::any_of(node.entries, [&](const Entry& entry) { return is_edge_key(entry.key); });
  }

  static NodePtr on_all_sides(const NodePtr& edge) {
    return make_map(edge->where,
                    mapped(kSides, [&](const char* side) { return Entry{side, edge->where, edge}; }));
  }

  TypePtr edge_;
  TypePtr sides_;
};

Schedule read_schedule(const Node& node, std::int64_t last, const StateReader& read_state) {
  if (!read_state) return {last};
  if (const Node* every = node.find("every")) return {last, read_state(*every)};
  std::set<std::int64_t> states;
  for (const NodePtr& item : node["at"].items) states.insert(read_state(*item));
  states.erase(last);
  return {last, 0, {states.begin(), states.end()}};
}

}  // namespace

TypePtr boundary(TypePtr edge, MapCheck check) {
  return std::make_shared<Boundary>(std::move(edge), std::move(check));
}

TypePtr point(const LengthTypes& lengths) {
  return map_with({required("x", lengths.position, "From the left edge."),
                   required("y", lengths.position, "Down from the top edge.")});
}

TypePtr shaped(const LengthTypes& lengths, const std::vector<Key>& more, MapCheck check) {
  std::vector<Key> fields{
      optional("rect",
               map_with({required("x", lengths.position, "Its left side."),
                         required("y", lengths.position, "Its top; y runs down."),
                         required("width", lengths.length, "To the right."),
                         required("height", lengths.length, "Downward.")}),
               "A rectangle, without its right and bottom sides."),
      optional("point", point(lengths), "One cell."),
      optional("circle",
               map_with({required("x", lengths.centre, "Its centre, from the left edge."),
                         required("y", lengths.centre, "Its centre, down from the top edge."),
                         required("radius", lengths.radius, "In the unit of x and y.")}),
               "The cells with dx^2 + dy^2 <= radius^2."),
      optional("mask", input_file(),
               "An image of the grid's size; it covers the pixels of at least half intensity.")};
  fields.insert(fields.end(), more.begin(), more.end());
  return map_with(fields, {.alternatives = {"rect", "point", "circle", "mask"},
                           .needs_alternative = true,
                           .check = std::move(check)});
}

TypePtr initial(const LengthTypes& lengths) {
  const auto check = [](const Node& noise) -> std::string {
    const double span = noise["max"].number() - noise["min"].number();
    if (span < 0) return "the max of noise may not be below its min";
    return std::isfinite(span) ? "" : "the min and max of noise are too far apart";
  };
  const TypePtr noise =
      map_with({defaulted("min", number(), "0", "The lowest temperature."),
                defaulted("max", number(), "1", "The highest temperature."),
                defaulted("seed", whole_number(0, std::numeric_limits<std::uint64_t>::max()), "0",
                          "The same seed gives the same noise.")},
               {.check = check});
  return map_with(
      {defaulted("value", number(), "0", "One temperature for all cells."),
       optional("noise", noise, "Uniform random temperatures."),
       optional("file", input_file(),
                "An earlier run's HDF5 file, whose last snapshot is taken, or a one-channel image."),
       defaulted("regions",
                 list_of(shaped(lengths, {required("temperature", number(), "What its cells start at.")})),
                 "[]", "Shapes that start at other temperatures, and are not held.")},
      {.alternatives = {"value", "noise", "file"}, .bare_key = "value"});
}

TypePtr recording(const TypePtr& interval_type, const TypePtr& time) {
  const auto scheduled = [&](std::vector<Key> fields) {
    fields.insert(fields.begin(),
                  {optional("every", interval_type,
                            "The interval, from the start on. The last state is always recorded."),
                   defaulted("at", list_of(time, {.takes_bare_item = true}), "[]",
                             "The moments to record, besides the last.")});
    return map_with(std::move(fields), {.alternatives = {"every", "at"}});
  };
  std::vector<std::string> colormaps = colormap_choices().words();
  colormaps.emplace_back("none");
  return map_with(
      {defaulted(
           "snapshots",
           scheduled({defaulted("compression", one_of({"none", "gzip"}), "none", "Either keeps every bit.")}),
           "{}", "The temperatures, in temperature.h5."),
       optional("frames",
                scheduled({defaulted("colormap", one_of(colormaps), "inferno",
                                     "none writes full-size float TIFFs of the temperatures."),
                           optional("range", interval(),
                                    "The temperatures at the ends of the colour map, as [low, high]."),
                           defaulted("max_size", whole_number(1, 32768), std::to_string(kDefaultFrameSize),
                                     "In pixels. A larger grid is averaged down.")}),
                "Pictures, in frames/."),
       defaulted("probes", scheduled({}), "{}", "The rows of probes.csv.")});
}

void read_initial(const Node& initial, const ShapeReader& read_shape, SimulationSettings& settings) {
  if (const Node* noise = initial.find("noise")) {
    settings.initial =
        Noise{(*noise)["min"].number(), (*noise)["max"].number(), std::stoull((*noise)["seed"].text)};
  } else if (const Node* file = initial.find("file")) {
    settings.initial = LocatedPath{file->text, file->where};
  } else {
    settings.initial = initial["value"].number();
  }
  for (const NodePtr& region : initial["regions"].items)
    settings.initial_regions.push_back({read_shape(*region), (*region)["temperature"].number()});
}

Recording read_recording(const Node& section, std::int64_t last, const StateReader& read_state) {
  const Node& record = section["record"];
  Recording recording;
  recording.snapshots = read_schedule(record["snapshots"], last, read_state);
  recording.compresses = record["snapshots"]["compression"].text == "gzip";
  recording.probes = read_schedule(record["probes"], last, read_state);
  for (const Entry& probe : section["probes"].entries) {
    recording.probe_names.push_back(probe.key);
    recording.probe_places.push_back({(*probe.value)["x"].number(), (*probe.value)["y"].number()});
  }
  recording.max_size = kDefaultFrameSize;
  if (const Node* frames = record.find("frames")) {
    recording.frames = read_schedule(*frames, last, read_state);
    recording.colormap = colormap_choices().find((*frames)["colormap"]);
    recording.max_size = (*frames)["max_size"].small_whole();
    if (const Node* range = frames->find("range"))
      recording.range = {range->items[0]->number(), range->items[1]->number()};
  }
  return recording;
}

void check_shapes(const Node* list, GridSize grid, const ShapeReader& read_shape, Diagnostics& diagnostics) {
  if (list == nullptr) return;
  for (const NodePtr& item : list->items) {
    if (item->is_broken) continue;
    const Shape shape = read_shape(*item);
    const auto* box = std::get_if<Box>(&shape);
    const auto* circle = std::get_if<Circle>(&shape);
    if ((box != nullptr && !clip(*box, grid)) || (circle != nullptr && !covers_a_cell(*circle, grid))) {
      diagnostics.add(item->entries[0].where, fmt::format("this {} covers no cell of the {} grid",
                                                          item->entries[0].key, size_text(grid)));
    }
  }
}

void check_probes(const Node& probes, const std::function<bool(const Node& point)>& is_inside,
                  const std::string& outside, Diagnostics& diagnostics) {
  for (const Entry& probe : probes.entries) {
    if (probe.key == "time" || probe.key.empty())
      diagnostics.add(probe.where, "a probe cannot be named " + quote(probe.key));
    if (!probe.value->is_broken && !is_inside(*probe.value))
      diagnostics.add(probe.where, "probe " + quote(probe.key) + " lies outside " + outside);
  }
}

void check_recorded_times(const Node& record, const Node& last, const char* what, Diagnostics& diagnostics) {
  for (const Entry& entry : record.entries) {
    const Node* times = entry.value->valid("at");
    for (const NodePtr& item : times != nullptr ? times->items : std::vector<NodePtr>{}) {
      if (item->number() <= last.number()) continue;
      diagnostics.add(item->where, what + (" " + item->text) + " comes after the last one, " + last.text);
    }
  }
}

}  // namespace gridkiln::config
