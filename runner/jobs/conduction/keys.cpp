// What the `conduction` section may say. checks.cpp has the rules that span several keys.
#include "runner/jobs/simulation/keys.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/config/schema.hpp"
#include "runner/jobs/conduction/settings.hpp"

namespace gridkiln::config {
namespace {

TypePtr positive() { return number({0, kUnbounded, true}); }

/// A number, or a table of it over time.
class Quantity final : public Type {
 public:
  NodePtr resolve(const NodePtr& node, std::string_view key, Resolver& resolver) const override {
    if (node->kind == Node::Kind::list) return refuse(*node, key, resolver);
    if (node->kind != Node::Kind::map) return resolver.resolve(*constant_, node, key);
    NodePtr resolved = resolver.resolve(*table_, node, key);
    if (resolved->is_broken) return resolved;
    const std::vector<NodePtr>& rows = (*resolved)["table"].items;
    for (std::size_t row = 1; row < rows.size(); ++row) {
      const Node& before = *rows[row - 1]->items[0];
      const Node& time = *rows[row]->items[0];
      if (time.number() > before.number()) continue;
      return resolver.fail(time.where,
                           "the times of a table must ascend, but " + time.text + " follows " + before.text);
    }
    return resolved;
  }
  [[nodiscard]] std::string describe() const override {
    return "a number or {table: [[seconds, value], ...]}";
  }
  [[nodiscard]] Schema schema(SchemaPart part) const override {
    return any_of({constant_->schema(part), table_->schema(part)});
  }
  [[nodiscard]] const Type* child(std::string_view key) const override { return table_->child(key); }
  [[nodiscard]] NodePtr longhand(const NodePtr& node, std::string_view key) const override {
    return node->is_scalar() && key == "table" ? make_map(node->where, {}) : node;
  }

 private:
  TypePtr constant_ = number();
  TypePtr table_ = map_with({required("table", list_of(list_of(constant_, {.min = 2, .max = 2}), {.min = 1}),
                                      "[seconds, value] in ascending times; linear between, level outside")});
};

TypePtr material() {
  return map_with({required("conductivity", positive(), "W/(m K)"),
                   optional("density", positive(), "kg/m³; not needed for a steady state"),
                   optional("heat_capacity", positive(), "J/(kg K); not needed for a steady state")});
}

TypePtr edge(const TypePtr& quantity) {
  const TypePtr convection = map_with({required("h", positive(), "the heat transfer coefficient, W/(m² K)"),
                                       required("ambient", quantity, "the temperature of the surroundings")});
  return word_or(
      {"insulated"},
      map_with(
          {optional("temperature", quantity, "of the surface"), optional("flux", quantity, "W/m², inward"),
           optional("convection", convection, "exchange with the surroundings")},
          {.alternatives = {"temperature", "flux", "convection"}, .needs_alternative = true}));
}

std::string check_heater(const Node& heater) {
  const bool is_held = heater.find("temperature") != nullptr;
  if (is_held != (heater.find("power_density") != nullptr)) return "";
  return is_held ? "a heater takes only one of temperature, power_density"
                 : "a heater needs one of temperature, power_density";
}

}  // namespace

TypePtr conduction_section() {
  const LengthTypes metres{number(), positive(), number(), positive()};
  const TypePtr quantity = std::make_shared<Quantity>();
  const TypePtr region = shaped(metres, {required("material", material(), "what the shape is made of")});
  const TypePtr heater = shaped(metres,
                                {optional("temperature", quantity, "holds the shape's cells at this"),
                                 optional("power_density", quantity, "W/m³")},
                                check_heater);
  const TypePtr solver = map_with(
      {defaulted("tolerance", number({1e-15, 0.1}), "1e-9", "the relative residual at which a solve stops"),
       defaulted("max_iterations", whole_number(1, 1'000'000), "500",
                 "a solve that needs more fails the job")});
  return map_with(
      {required("size", map_with({required("width", positive(), "m"), required("height", positive(), "m")}),
                "whole numbers of cells"),
       required("cell", positive(), "the side of a cell, m"),
       required("material", material(), "wherever no region lies"),
       defaulted("regions", list_of(region), "[]", "other materials; where they overlap, the later one wins"),
       defaulted("heaters", list_of(heater), "[]",
                 "held or powered cells; where they overlap, the later one wins"),
       defaulted("boundary", boundary(edge(quantity)), "insulated",
                 "one condition for all edges, or one for each"),
       optional("initial", initial(metres), "the temperatures at the start; required with duration"),
       optional("duration", number({1e-30, 1e17}), "s"),
       defaulted("steady", flag(), "false", "solve for the steady state, in place of a duration"),
       defaulted("method", one_of({"explicit", "implicit"}), "explicit",
                 "explicit picks a stable step itself"),
       optional("time_step", positive(), "s; the longest step, which implicit requires"),
       defaulted("solver", solver, "{}", "for steady and implicit"),
       defaulted("temperature_unit", one_of({"degC", "K"}), "degC", "a label on the outputs"),
       defaulted("probes", dictionary_of(point(metres)), "{}", "named points, m"),
       defaulted("record", recording(positive(), number({0, kUnbounded})), "{}",
                 "what is written, and when, in seconds")});
}

}  // namespace gridkiln::config
