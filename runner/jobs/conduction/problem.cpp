// From a checked section to the body that it describes, with the names of its parts.
#include <algorithm>
#include <bit>
#include <map>

#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

using conduction::Condition;
using conduction::ConditionKind;
using conduction::Curve;
using conduction::Filling;
using conduction::Material;

std::string name_of_record(const Node& record) {
  const Node* name = record.find("name");
  return name != nullptr ? name->text : "";
}

std::string quantity_text(const Node& quantity) { return quantity.is_scalar() ? quantity.text : "a table"; }

std::string condition_text(const Node& condition) {
  std::vector<std::string> parts;
  if (const Node* given = condition.find("temperature")) parts.push_back("at " + quantity_text(*given));
  if (const Node* air = condition.find("convection"))
    parts.push_back(fmt::format("{} {} to {}", air->entries[0].key, quantity_text(*air->entries[0].value),
                                quantity_text((*air)["ambient"])));
  if (const Node* sky = condition.find("radiation"))
    parts.push_back(fmt::format("emissivity {} to {}", quantity_text((*sky)["emissivity"]),
                                quantity_text((*sky)["ambient"])));
  if (const Node* given = condition.find("flux")) parts.push_back("flux " + quantity_text(*given));
  return parts.empty() ? "insulated" : join(parts, ", ");
}

std::string conductivity_text(const Node& conductivity) {
  if (conductivity.find("by_temperature") != nullptr) return "conductivity by temperature";
  const auto text_of = [](const Entry& entry) { return entry.value->text; };
  return (conductivity.is_scalar() ? conductivity.text : join(mapped(conductivity.entries, text_of), ", ")) +
         " W/(m K)";
}

/// Of a number, or of a map with one for each axis. A plane's z is its x.
double along_axis(const Node& values, int axis, GridSize grid) {
  return (values.is_scalar() ? values : values[kAxisNames[axis < grid.dimensions() ? axis : 0]]).number();
}

/// `curve` is that of `given`. `rule` completes "it must be".
void require_range(const Node& given, const Curve& curve, Bounds bounds, const std::string& what,
                   const char* rule) {
  for (const auto& [at, value] : curve.points()) {
    if (value <= bounds.max && (bounds.excludes_min ? value > bounds.min : value >= bounds.min)) continue;
    throw BadTable(given.where, given.is_scalar()
                                    ? fmt::format("{} must be {}, not {}", what, rule, value)
                                    : fmt::format("{} must be {}, but its table has {} at {}{}", what, rule,
                                                  value, at, given.find("table") != nullptr ? " s" : ""));
  }
}

conduction::Spacing spacing_of(const Mesh& mesh) {
  conduction::Spacing spacing;
  for (int axis = 0; axis < 3; ++axis) {
    for (int cell = 0; cell < (mesh[axis].faces ? mesh.grid[axis] : 1); ++cell)
      spacing.widths[axis].push_back(mesh.width(axis, cell));
  }
  return spacing;
}

class ProblemReader {
 public:
  ProblemReader(const Node& section, const Mesh& mesh, const Tables& tables, ConductionSettings& settings)
      : section_(section),
        mesh_(mesh),
        tables_(tables),
        settings_(settings),
        problem_(settings.problem),
        is_steady_(section.find("duration") == nullptr) {}

  void read() {
    problem_ = {mesh_.grid, spacing_of(mesh_), Material{}};
    problem_.is_steady = is_steady_;
    problem_.kelvins_at_zero = kelvins_at_zero(section_["temperature_unit"].text);
    if (is_axisymmetric(section_)) problem_.spacing.inner_radius = origin_of(section_, 0);
    settings_.surfaces.resize(kMostSides);
    if (const Node* named = section_.find("materials")) {
      for (const Entry& material : named->entries) materials_.emplace(material.key, material.value.get());
    }
    problem_.filling = read_filling(section_["material"], "");
    for (const NodePtr& region : section_["regions"].items) read_region(*region);
    settings_.has_holes = problem_.has_holes();
    // For the solid that floats, which the body gives a surface of its own.
    if (settings_.has_holes && is_steady_)
      entry_for({"floating solid", "nothing fixes its temperature", Drawing::Look::nothing});
    settings_.drawing.fillings = settings_.drawing.legend.size();
    for (const NodePtr& heater : section_["heaters"].items) read_heater(*heater);
    for (int side = 0; side < 2 * mesh_.grid.dimensions(); ++side) read_side(static_cast<Side>(side));
    for (const Entry& probe : section_["probes"].entries) {
      const Point place = read_point(*probe.value);
      conduction::Position& position = problem_.probes.emplace_back();
      for (int axis = 0; axis < mesh_.grid.dimensions(); ++axis)
        position[axis] = mesh_[axis].in_cells(
            std::clamp(mesh_.ruler(place[axis]), mesh_[axis].origin, mesh_[axis].face(mesh_.grid[axis])));
      settings_.probe_places.push_back(probe.where);
    }
  }

 private:
  /// A number, or a map with a table under its one key.
  [[nodiscard]] Curve as_written(const Node& node) const {
    return node.is_scalar() ? Curve(node.number()) : tables_[*node.entries[0].value];
  }
  [[nodiscard]] Curve in_the_run(const Curve& table) const {
    return is_steady_ ? Curve(table.points().back()[1]) : table.from(start_time_of(section_));
  }
  [[nodiscard]] Curve read_curve(const Node& node) const { return in_the_run(as_written(node)); }
  [[nodiscard]] Curve read_curve(const Node& node, Bounds bounds, const std::string& what,
                                 const char* rule) const {
    const Curve curve = as_written(node);
    require_range(node, curve, bounds, what, rule);
    return in_the_run(curve);
  }

  [[nodiscard]] Condition read_condition(const Node& node) const {
    if (const Node* given = node.find("temperature")) return {ConditionKind::temperature, read_curve(*given)};
    const Node* flux = node.find("flux");
    const Node* air = node.find("convection");
    const Node* h = air != nullptr ? air->find("h") : nullptr;
    conduction::Surroundings around;
    if (flux != nullptr) around.flux = read_curve(*flux);
    if (air != nullptr)
      around.h =
          h != nullptr ? read_curve(*h, {0}, "h", "at least 0") : Curve(1 / (*air)["resistance"].number());
    if (const Node* sky = node.find("radiation")) {
      around.emissivity = read_curve((*sky)["emissivity"], {0, 1}, "emissivity", "from 0 to 1");
      around.radiant_ambient = read_curve((*sky)["ambient"], {-problem_.kelvins_at_zero},
                                          "the ambient of radiation", "at least absolute zero");
    }
    const bool radiates = around.emissivity.peak() > 0;
    if (!radiates && around.h.peak() == 0)
      return flux != nullptr ? Condition{ConditionKind::flux, around.flux} : Condition{};
    const Curve ambient = air != nullptr ? read_curve((*air)["ambient"]) : around.radiant_ambient;
    if (!radiates) around.radiant_ambient = ambient;
    if (radiates || (h != nullptr && !h->is_scalar() && !is_steady_))
      return {.kind = ConditionKind::convection, .value = ambient, .surroundings = around};
    const double film = around.h.at(0);
    if (flux == nullptr) return {ConditionKind::convection, ambient, film};
    // h (ambient - T) + flux is convection to a warmer ambient.
    const Curve rise = Curve(0).plus(around.flux, 1 / film);
    return {.kind = ConditionKind::convection, .value = ambient.plus(rise, 1), .h = film, .from_flux = rise};
  }

  /// `key` tells apart what would read the same.
  int entry_for(Drawing::Entry entry, const std::string& key = "") {
    std::vector<Drawing::Entry>& legend = settings_.drawing.legend;
    const auto [found, is_new] = entries_.emplace(std::array{entry.name, entry.detail, key}, legend.size());
    if (is_new) legend.push_back(std::move(entry));
    return found->second;
  }

  int group_for(const std::string& name) {
    if (name.empty()) return conduction::kUnnamed;
    const auto [found, is_new] = groups_.emplace(name, settings_.groups.size());
    if (is_new) settings_.groups.push_back(name);
    return found->second;
  }

  void set_surface(int number, const Node& node, const std::string& name, std::optional<Side> side) {
    Condition& condition = problem_.surfaces[number] = read_condition(node);
    condition.is_measured = side || !name.empty();
    const bool is_closed = condition.kind == ConditionKind::insulated;
    const std::string shown = !name.empty() ? name : side ? kSides[*side] : is_closed ? kVoid : "surface";
    settings_.surfaces[number] = {name, side,
                                  entry_for({shown, condition_text(node),
                                             is_closed ? Drawing::Look::nothing : Drawing::Look::surface})};
  }

  /// Those with one name, side and condition are one.
  int surface_for(const Node& node, const std::string& name, std::optional<Side> side) {
    std::string key = side ? kSides[*side] : "";
    for (const char* part : {"temperature", "flux", "convection", "radiation"}) {
      const Node* given = node.find(part);
      // A file's path is no part of the job, and so may not decide which surfaces are one.
      if (given != nullptr)
        key += part + (given->has_files ? std::to_string(problem_.surfaces.size()) : to_json(*given));
    }
    const auto [found, is_new] = surfaces_.emplace(std::pair{name, key}, problem_.surfaces.size());
    if (!is_new) return found->second;
    problem_.surfaces.emplace_back();
    settings_.surfaces.emplace_back();
    set_surface(found->second, node, name, side);
    return found->second;
  }

  /// `given` is the material's name, or its properties.
  int variation_for(const Node& given, const Node& properties) {
    const Node* conductivity = &properties["conductivity"];
    if (conductivity->find("by_temperature") == nullptr) conductivity = nullptr;
    const Node* capacity = is_steady_ ? nullptr : &properties["heat_capacity"];
    const Node* melting = is_steady_ ? nullptr : properties.find("melting");
    if (conductivity == nullptr && melting == nullptr && (capacity == nullptr || capacity->is_scalar()))
      return conduction::kConstant;
    const std::string key = given.has_files ? std::to_string(variations_.size()) : to_json(given);
    const auto [found, is_new] = variations_.emplace(key, variations_.size());
    if (!is_new) return found->second;
    const auto positive = [&](const Node* node, const char* what) {
      if (node == nullptr) return Curve(1);
      const Curve curve = as_written(*node);
      require_range(*node, curve, {0, kUnbounded, true}, what, "above 0");
      return curve;
    };
    std::optional<conduction::Melting> latent;
    if (melting != nullptr)
      latent = {(*melting)["from"].number(), (*melting)["to"].number(), (*melting)["latent_heat"].number()};
    problem_.variations.emplace_back(positive(conductivity, "conductivity"),
                                     positive(capacity, "heat_capacity"), latent);
    return found->second;
  }

  Filling read_filling(const Node& given, const std::string& region) {
    if (given.text == kVoid) return surface_for(given, region, std::nullopt);
    const Node& properties = given.is_scalar() ? *materials_.at(given.text) : given;
    const Node& conductivity = properties["conductivity"];
    Material material{.group = group_for(region), .variation = variation_for(given, properties)};
    const conduction::Variation* units =
        material.variation != conduction::kConstant ? &problem_.variations[material.variation] : nullptr;
    if (!is_steady_)
      material.capacity = properties["density"].number() *
                          (units != nullptr ? units->heat_capacity : properties["heat_capacity"].number());
    const bool is_tabled = units != nullptr && conductivity.find("by_temperature") != nullptr;
    for (int axis = 0; axis < 3; ++axis)
      material.conductivity[axis] =
          is_tabled ? units->conductivity : along_axis(conductivity, axis, mesh_.grid);
    const std::string detail = conductivity_text(conductivity);
    const std::string name = given.is_scalar() ? given.text : region;
    material.number =
        entry_for(name.empty() ? Drawing::Entry{detail} : Drawing::Entry{name, detail},
                  units != nullptr ? "table " + std::to_string(material.variation)
                                   : std::to_string(std::bit_cast<std::uint64_t>(material.capacity)));
    return material;
  }

  void read_region(const Node& node) {
    const std::string name = name_of_record(node);
    conduction::FilledRegion<PlacedShape> region{{read_shape(node), node.entries[0].where}, {}};
    if (const Node* surface = node.find("surface"))
      region.fillings = {surface_for(*surface, name, std::nullopt)};
    if (const Node* material = node.find("material")) region.fillings = {read_filling(*material, name)};
    if (auto* labels = std::get_if<Labels>(&region.place.shape)) {
      for (const Entry& label : node["materials"].entries) {
        labels->values.push_back(parse_number<std::int64_t>(label.key).value());
        // A name is that of the solid, and not of the pores in it.
        region.fillings.push_back(read_filling(*label.value, label.value->text == kVoid ? "" : name));
      }
    }
    problem_.regions.push_back(std::move(region));
  }

  void read_beam(const Node& node) {
    conduction::Beam& beam = problem_.beams.emplace_back();
    beam.power = read_curve(node["power"]);
    beam.group = group_for(name_of_record(node));
    const Node* path = node.find("path");
    for (int axis = 0; axis < mesh_.grid.dimensions(); ++axis) {
      beam.sigma[axis] = along_axis(node["gaussian"]["sigma"], axis, mesh_.grid);
      Curve& along = beam.path[axis] =
          path != nullptr ? in_the_run(tables_.column(*path, axis)) : Curve(read_point(node["at"])[axis]);
      if (const double origin = origin_of(section_, axis); origin != 0) along = along.plus(Curve(origin), -1);
    }
  }

  void read_heater(const Node& node) {
    using enum conduction::HeaterKind;
    const HeaterPlace place{settings_.heaters.size() + settings_.beams.size(), node.entries[0].where};
    const bool is_beam = node.find("gaussian") != nullptr;
    (is_beam ? settings_.beams : settings_.heaters).push_back(place);
    if (is_beam) return read_beam(node);
    const Entry& given = node.entries.back();
    problem_.heaters.push_back({{read_shape(node), node.entries[0].where},
                                given.key == "temperature" ? temperature
                                : given.key == "power"     ? power
                                                           : power_density,
                                read_curve(*given.value),
                                group_for(name_of_record(node))});
  }

  /// A part that takes the whole side is its own condition.
  void read_side(Side side) {
    const Node& node = section_["boundary"][kSides[side]];
    const std::span<const NodePtr> parts = parts_in_force(node);
    const bool has_whole = !parts.empty() && shape_entry(*parts[0]) == nullptr;
    const Node& own = has_whole ? *parts[0] : node;
    set_surface(side, own, name_of_record(own), side);
    for (const NodePtr& part : parts.subspan(has_whole ? 1 : 0))
      problem_.parts.push_back({{read_shape(*part), part->entries[0].where},
                                side,
                                surface_for(*part, name_of_record(*part), side)});
  }

  const Node& section_;
  const Mesh& mesh_;
  const Tables& tables_;
  ConductionSettings& settings_;
  conduction::BasicProblem<PlacedShape>& problem_;
  bool is_steady_;
  std::map<std::string, const Node*> materials_;
  std::map<std::array<std::string, 3>, int> entries_;
  std::map<std::string, int> groups_;
  std::map<std::string, int> variations_;
  std::map<std::pair<std::string, std::string>, int> surfaces_;
};

}  // namespace

std::span<const NodePtr> parts_in_force(const Node& edge) {
  auto first = edge.items.end();
  while (first != edge.items.begin()) {
    if (shape_entry(**--first) == nullptr) break;
  }
  return {first, edge.items.end()};
}

void read_problem(const Node& section, const Mesh& mesh, const Tables& tables, ConductionSettings& settings) {
  ProblemReader(section, mesh, tables, settings).read();
}

conduction::BasicProblem<PlacedShape> problem_with(const Node& section, const Mesh& mesh,
                                                   const Tables& tables) {
  ConductionSettings whole;
  read_problem(section, mesh, tables, whole);
  return std::move(whole.problem);
}

}  // namespace gridkiln::config
