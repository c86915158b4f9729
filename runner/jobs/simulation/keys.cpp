#include "runner/jobs/simulation/keys.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "runner/base/mapped.hpp"
#include "runner/config/schema.hpp"
#include "runner/job/colormap_choices.hpp"

namespace gridkiln::config {
namespace {

constexpr int kDefaultFrameSize = 2048;

NodePtr implied(Node node) {
  node.is_implied = true;
  node.is_rebuilt = false;
  return share(std::move(node));
}

class Boundary final : public Type {
 public:
  Boundary(TypePtr edge, const TypePtr& own_edge, MapCheck check) : edge_(std::move(edge)) {
    const auto key = [&](const char* side) {
      return defaulted(side, own_edge, "insulated", "The condition on that side.");
    };
    sides_ = map_with(mapped(kSides, key), {.check = std::move(check)});
  }

  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (is_for_all(*node)) {
      NodePtr edge = resolver.resolve(*edge_, node, key);
      return edge->is_broken ? edge : on_all_sides(edge);
    }
    Node sides = *sides_->resolve(node, key, resolver);
    for (Entry& side : sides.entries) {
      const Node* written = node->find(side.key);
      if (written == nullptr || (written->is_implied && !written->is_rebuilt))
        side.value = implied(*side.value);
    }
    return share(std::move(sides));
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
    const NodePtr each = implied(*edge);
    return make_map(edge->where,
                    mapped(kSides, [&](const char* side) { return Entry{side, edge->where, each}; }));
  }

  TypePtr edge_;
  TypePtr sides_;
};

Schedule read_schedule(const Node& node, std::int64_t last, const StateReader& read_state) {
  if (!read_state) return {last};
  if (const Node* every = node.find("every")) return {last, read_state(*every, true)};
  std::set<std::int64_t> states;
  for (const NodePtr& item : node["at"].items) states.insert(read_state(*item, false));
  const bool names_last = states.erase(last) != 0;
  return {last, 0, {states.begin(), states.end()}, names_last};
}

/// A place on a face belongs to the cell after it, or to the last.
Slice read_slice(const Entry& given, const Mesh& mesh) {
  const int axis = given.key[0] - 'x';
  return {axis, std::min(mesh[axis].cell_at(mesh.ruler(given.value->number())), mesh.grid[axis] - 1)};
}

bool is_inside(const Mesh& mesh, int axis, double place) {
  return place >= mesh.face(axis, 0) && place <= mesh.face(axis, mesh.grid[axis]);
}

}  // namespace

TypePtr boundary(TypePtr edge, const TypePtr& own_edge, MapCheck check) {
  return std::make_shared<Boundary>(std::move(edge), own_edge, std::move(check));
}

void change_sides(Node& section, const std::function<void(std::vector<Entry>&)>& change) {
  NodePtr& boundary = std::ranges::find(section.entries, "boundary", &Entry::key)->value;
  Node sides = *boundary;
  change(sides.entries);
  boundary = share(std::move(sides));
}

void drop_implied_sides(Node& section, const char* size_key) {
  if (const Node* size = section.find(size_key); size != nullptr && size->find("depth") != nullptr) return;
  change_sides(section, [](std::vector<Entry>& sides) {
    std::erase_if(sides, [](const Entry& side) {
      return side.value->is_implied && (side.key == kSides[kFront] || side.key == kSides[kBack]);
    });
  });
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
                "An earlier run's HDF5 file, whose last snapshot is taken, or a one-channel image or stack."),
       defaulted("regions",
                 list_of(shaped(lengths, {required("temperature", number(), "What its cells start at.")})),
                 "[]", "Shapes that start at other temperatures, and are not held.")},
      {.alternatives = {"value", "noise", "file"}, .bare_key = "value"});
}

TypePtr recording(const TypePtr& interval_type, const TypePtr& time, const TypePtr& position,
                  const std::vector<Key>& of_snapshots) {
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
  std::vector snapshots{
      defaulted("compression", one_of({"none", "gzip"}), "none", "Either keeps every bit.")};
  snapshots.insert(snapshots.end(), of_snapshots.begin(), of_snapshots.end());
  const auto across = [&](const char* axis) {
    return optional(axis, position, "The slice lies across this axis, here.");
  };
  const TypePtr slice =
      map_with(mapped(kAxisNames, across), {.alternatives = {"x", "y", "z"}, .needs_alternative = true});
  return map_with(
      {defaulted("snapshots", scheduled(snapshots), "{}", "The temperatures, in temperature.h5."),
       optional("frames",
                scheduled({defaulted("colormap", one_of(colormaps), "inferno",
                                     "none writes full-size float TIFFs of the temperatures."),
                           optional("range", interval(),
                                    "The temperatures at the ends of the colour map, as [low, high]."),
                           defaulted("max_size", whole_number(1, 32768), std::to_string(kDefaultFrameSize),
                                     "In pixels. A larger grid is averaged down."),
                           optional("slice", slice, "What they show of a volume; by default the middle z.")}),
                "Pictures, in frames/."),
       defaulted("probes", scheduled({}), "{}", "The rows of probes.csv.")});
}

void read_initial(const Node& initial, SimulationSettings& settings) {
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

Recording read_recording(const Node& section, const Mesh& mesh, std::int64_t last,
                         const StateReader& read_state) {
  const Node& record = section["record"];
  Recording recording;
  recording.axes.mesh = mesh;
  recording.slice = Slice::middle(mesh, 2);
  recording.snapshots = read_schedule(record["snapshots"], last, read_state);
  recording.compresses = record["snapshots"]["compression"].text == "gzip";
  if (const Node* fields = record["snapshots"].find("fields")) {
    recording.has_heat_flux = std::ranges::count(fields->items, "heat_flux", &Node::text) != 0;
    recording.has_material = std::ranges::count(fields->items, "material", &Node::text) != 0;
    recording.has_peak = std::ranges::count(fields->items, "peak", &Node::text) != 0;
  }
  recording.probes = read_schedule(record["probes"], last, read_state);
  for (const Entry& probe : section["probes"].entries) {
    recording.probe_names.push_back(probe.key);
    recording.probe_places.push_back(read_point(*probe.value));
  }
  recording.max_size = kDefaultFrameSize;
  if (const Node* frames = record.find("frames")) {
    recording.frames = read_schedule(*frames, last, read_state);
    recording.colormap = colormap_choices().find((*frames)["colormap"]);
    recording.max_size = (*frames)["max_size"].small_whole();
    if (const Node* slice = frames->find("slice")) recording.slice = read_slice(slice->entries[0], mesh);
    if (const Node* range = frames->find("range"))
      recording.range = {range->items[0]->number(), range->items[1]->number()};
  }
  return recording;
}

bool check_places(const Node& section, const Mesh& mesh, const std::string& outside,
                  Diagnostics& diagnostics) {
  const bool is_volume = mesh.grid.is_volume();
  bool is_valid = true;
  const auto fail = [&](const Location& where, const std::string& message) {
    diagnostics.add(where, message);
    is_valid = false;
  };
  for (const Side side : {kFront, kBack}) {
    if (const Entry* given = section["boundary"].entry(kSides[side]); given != nullptr && !is_volume)
      fail(given->where, "a " + given->key + " needs three dimensions; give the job a depth");
  }
  for (const Entry& probe : section["probes"].entries) {
    if (probe.key == "time" || probe.key.empty())
      fail(probe.where, "a probe cannot be named " + quote(probe.key));
    if (probe.value->is_broken) continue;
    is_valid &= check_dimensions(probe, is_volume, diagnostics);
    const Point place = read_point(*probe.value);
    if (!is_inside(mesh, 0, place[0]) || !is_inside(mesh, 1, place[1]) ||
        (is_volume && probe.value->find("z") != nullptr && !is_inside(mesh, 2, place[2])))
      fail(probe.where, "probe " + quote(probe.key) + " lies outside " + outside);
  }
  const Node* frames = section["record"].find("frames");
  if (const Node* slice = frames != nullptr ? frames->valid("slice") : nullptr) {
    const Entry& given = slice->entries[0];
    if (!is_volume) fail(given.where, "a slice needs three dimensions; give the job a depth");
    if (is_volume && !is_inside(mesh, given.key[0] - 'x', given.value->number()))
      fail(given.where, "this slice lies outside " + outside);
  }
  return is_valid;
}

void check_recorded_times(const Node& record, double first, double last, const char* what,
                          Diagnostics& diagnostics) {
  for (const Entry& entry : record.entries) {
    const Node* times = entry.value->valid("at");
    for (const NodePtr& item : times != nullptr ? times->items : std::vector<NodePtr>{}) {
      const bool is_early = item->number() < first;
      if (!is_early && item->number() <= last) continue;
      diagnostics.add(item->where, fmt::format("{} {} comes {} one, {}", what, item->text,
                                               is_early ? "before the first" : "after the last",
                                               Decimal::of(is_early ? first : last).to_string()));
    }
  }
}

}  // namespace gridkiln::config
