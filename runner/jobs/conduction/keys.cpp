// What the `conduction` section may say. checks.cpp has the rules that span several keys.
#include "runner/jobs/simulation/keys.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/conduction/tables.hpp"

namespace gridkiln::config {
namespace {

TypePtr positive() { return number({0, kUnbounded, true}); }

TypePtr by_axis(const TypePtr& value, const std::string& help) {
  return map_with({required("x", value, help), required("y", value, help),
                   optional("z", value, help + "; in three dimensions")});
}

std::string check_melting(const Node& melting) {
  constexpr double kNarrowest = 1e-6;  // K; the temperature's digits must tell how much has melted
  return melting["to"].number() - melting["from"].number() >= 0.999 * kNarrowest
             ? ""
             : R"(melting needs a "to" at least 1e-6 above its "from"; give a pure substance a range of 0.1)";
}

TypePtr properties() {
  const TypePtr melting = map_with({required("from", number(), "the temperature below which all is solid"),
                                    required("to", number(), "the temperature above which all is liquid"),
                                    required("latent_heat", number({0, kUnbounded}), "J/kg")},
                                   {.check = check_melting});
  return map_with({required("conductivity",
                            property(by_form({positive(), by_axis(positive(), "W/(m K) along that axis")})),
                            "W/(m K), or one for each axis, or a table by temperature"),
                   optional("density", positive(), "kg/m³; not needed for a steady state"),
                   optional("heat_capacity", property(positive()), "J/(kg K); not needed for a steady state"),
                   optional("melting", melting, "latent heat, spread evenly over a range of temperatures")});
}

std::string check_cells(const Node& cell) {
  const auto has = [&](const char* key) { return cell.find(key) != nullptr; };
  const bool is_graded = has("min") || has("max") || has("growth");
  if (is_graded ? !has("min") || !has("max") || has("x") || has("y") || has("z") : !has("x") || !has("y"))
    return "cell must be a number, or {min, max, growth}, or {x, y, z}";
  return is_graded && cell["max"].number() < cell["min"].number() ? "the max of cell may not be below its min"
                                                                  : "";
}

TypePtr cells() {
  const auto side = [](const char* axis) {
    return optional(axis, positive(), "the side of equal cells along that axis, m");
  };
  return by_form(
      {positive(),
       map_with({optional("min", positive(), "m; the most that graded cells measure beside a shape's side"),
                 optional("max", positive(), "m; the most that they measure anywhere"),
                 optional("growth", number({1, 10}),
                          "the most that they grow from one to the next; 1.25 by default"),
                 side("x"), side("y"), side("z")},
                {.check = check_cells})});
}

std::vector<Key> condition_keys(const TypePtr& quantity) {
  const TypePtr convection =
      map_with({optional("h", config::quantity(positive()), "the heat transfer coefficient, W/(m² K)"),
                optional("resistance", positive(), "1/h, in m² K/W"),
                required("ambient", quantity, "the temperature of the surroundings")},
               {.alternatives = {"h", "resistance"}, .needs_alternative = true});
  const TypePtr radiation =
      map_with({required("emissivity", config::quantity(number({0, 1})), "of the surface"),
                required("ambient", quantity, "the temperature of what it sees, in temperature_unit")});
  return {optional("temperature", quantity, "of the surface"), optional("flux", quantity, "W/m², inward"),
          optional("convection", convection, "exchange with the surroundings"),
          optional("radiation", radiation, "exchange with the surroundings, by the fourth powers in kelvin")};
}

std::string check_condition(const Node& condition) {
  const bool is_open = std::ranges::any_of(std::array{"flux", "convection", "radiation"},
                                           [&](const char* key) { return condition.find(key) != nullptr; });
  if (is_open != (condition.find("temperature") != nullptr)) return "";
  return is_open ? "a surface with a temperature takes no flux, convection or radiation"
                 : "a surface needs one of temperature, flux, convection, radiation";
}

/// Of a record that must have exactly one of `keys`.
std::string check_one_of(const Node& record, const std::string& what, const std::vector<std::string>& keys) {
  const auto count =
      std::ranges::count_if(keys, [&](const std::string& key) { return record.find(key) != nullptr; });
  return count == 1 ? "" : what + (count == 0 ? " needs one of " : " takes only one of ") + join(keys, ", ");
}

std::string check_heater(const Node& heater) {
  const std::string mistake = check_one_of(heater, "a heater", {"temperature", "power_density", "power"});
  if (heater.find("gaussian") == nullptr) {
    const bool is_placed = heater.find("at") != nullptr || heater.find("path") != nullptr;
    return is_placed ? R"(only a gaussian takes "at" or "path")" : mistake;
  }
  if (heater.find("power") == nullptr) return R"(a gaussian needs "power", in watts)";
  return mistake.empty() ? check_one_of(heater, "a gaussian", {"at", "path"}) : mistake;
}

std::string check_region(const Node& region) {
  const bool has_labels = region.find("labels") != nullptr;
  if (has_labels != (region.find("materials") != nullptr))
    return has_labels ? R"(labels need "materials", a map from their numbers)"
                      : R"(only labels take "materials"; a shape takes one "material")";
  if (has_labels) return check_one_of(region, "a region", {"material", "surface", "materials"});
  return check_one_of(region, "a region", {"material", "surface"});
}

/// The axis of a body of revolution is no surface, so a condition for all sides passes it over.
void adjust_sides(Node& section) {
  drop_implied_sides(section, "size");
  if (!has_edge_on_axis(section)) return;
  change_sides(section, [](std::vector<Entry>& sides) {
    if (!sides.empty() && sides[kLeft].value->is_implied)
      sides[kLeft].value = make_text(sides[kLeft].where, "insulated");
  });
}

}  // namespace

bool is_axisymmetric(const Node& section) {
  const Node* geometry = section.find("geometry");
  return geometry != nullptr && geometry->text == "axisymmetric";
}

double origin_of(const Node& section, int axis) {
  const Node* origin = section.find("origin");
  const Node* place = origin != nullptr ? origin->valid(kAxisNames[axis]) : nullptr;
  return place != nullptr ? place->number() : 0;
}

TypePtr conduction_section() {
  const LengthTypes metres{number(), positive(), number(), positive()};
  const TypePtr quantity = config::quantity();
  const TypePtr material = by_form({any_name(), properties()});
  const Key name =
      optional("name", any_name(), "under which its results are given; entries of one name count as one");
  std::vector<Key> conditions = condition_keys(quantity);
  const TypePtr surface = word_or({"insulated"}, map_with(conditions, {.check = check_condition}));
  conditions.push_back(name);
  const TypePtr edge = word_or({"insulated"}, map_with(conditions, {.check = check_condition}));
  const TypePtr parts = list_of(shaped(metres, conditions, {.check = check_condition, .is_required = false}));
  const TypePtr region =
      shaped(metres,
             {name, optional("material", material, "what the shape is made of; void for a hole"),
              optional("surface", surface,
                       "makes it air or coolant, with this condition on the solid that it touches"),
              optional("materials", dictionary_of(material), "for each number of the labels")},
             {.check = check_region, .takes_labels = true});
  const TypePtr width = number({0, kUnbounded});
  const TypePtr gaussian = map_with({required("sigma", by_form({width, by_axis(width, "m along that axis")}),
                                              "m; 0 puts all the heat into one layer of cells")});
  const TypePtr heater = shaped(
      metres,
      {name, optional("at", point(metres), "where a gaussian stays"),
       optional("path", track(), "of a gaussian: [seconds, x, y, z], or a file's columns; linear between"),
       optional("temperature", quantity, "holds the shape's cells at this"),
       optional("power_density", quantity, "W/m³"),
       optional("power", quantity, "W in all, or W/m in a plane; it adds to other heaters")},
      {.check = check_heater,
       .in_place_of_a_shape = {
           optional("gaussian", gaussian, "Spreads a power around a point, over the solid.")}});
  const TypePtr solver = map_with(
      {defaulted("tolerance", number({1e-15, 0.1}), "1e-9", "the relative residual at which a solve stops"),
       defaulted("max_iterations", whole_number(1, 1'000'000), "500",
                 "a solve that needs more fails the job")});
  const TypePtr origin = map_with(
      mapped(kAxisNames, [](const char* axis) { return optional(axis, number(), "m; 0 by default"); }));
  const Key fields = optional(
      "fields", list_of(one_of({"temperature", "heat_flux", "material", "peak"}), {.takes_bare_item = true}),
      "What is stored for each cell; the temperature always is.");
  return map_with(
      {optional("geometry", one_of({"plane", "axisymmetric"}),
                "axisymmetric makes x a radius, and y the axis"),
       optional("origin", origin, "where the first corner lies"),
       required("size", extents(positive(), "In metres."), "whole numbers of cells, unless they are graded"),
       required("cell", cells(),
                "the side of a cell in m, or one for each axis, or the limits of graded cells"),
       optional("materials", dictionary_of(properties()), "materials by name"),
       required("material", material, "wherever no region lies"),
       defaulted("regions", list_of(region), "[]",
                 "other materials, air and holes; where they overlap, the later one wins"),
       defaulted("heaters", list_of(heater), "[]",
                 "held or powered cells; where they overlap, the later one wins"),
       defaulted("boundary", boundary(edge, by_form({edge, edge, parts})), "insulated",
                 "one condition for all sides, or for each a condition or a list of parts"),
       optional("initial", initial(metres), "the temperatures at the start; required with duration"),
       optional("duration", number({1e-30, 1e17}), "s"),
       optional("start_time", number({0, 1e17}), "s; tables and recorded times go by this clock"),
       defaulted("steady", flag(), "false", "solve for the steady state, in place of a duration"),
       defaulted("method", one_of({"explicit", "implicit"}), "explicit",
                 "explicit picks a stable step itself"),
       optional("time_step", positive(), "s; the longest step, which implicit requires"),
       defaulted("solver", solver, "{}", "for steady and implicit"),
       defaulted("temperature_unit", one_of({"degC", "K"}), "degC",
                 "of all temperatures; only radiation depends on it"),
       defaulted("probes", dictionary_of(point(metres)), "{}", "named points, m"),
       defaulted("record", recording(positive(), number({0, kUnbounded}), metres.position, {fields}), "{}",
                 "what is written, and when, in seconds")},
      {.adjust = adjust_sides});
}

}  // namespace gridkiln::config
