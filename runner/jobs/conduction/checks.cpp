// The rules of the `conduction` section that span several keys.
#include <algorithm>
#include <set>

#include "kernels/conduction/body.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/conduction/tables.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

constexpr std::int64_t kEnormousSteps = 1'000'000;

/// In durations. Beyond it, a double could not tell the steps apart.
constexpr double kLatestStart = 1e12;

/// Counting the steps visits each snapshot and frame.
constexpr double kMostPictures = 1e7;

class Checker {
 public:
  Checker(const Node& section, Diagnostics& diagnostics) : section_(section), diagnostics_(diagnostics) {}

  std::shared_ptr<const ConductionSettings> run() {
    if (section_.kind != Node::Kind::map) return nullptr;
    const std::optional<Mesh> mesh = check_and_read_mesh(section_, diagnostics_);
    check_materials();
    check_names_and_parts();
    check_heaters();
    if (const Node* steady = section_.valid("steady"))
      steady->text == "true" ? check_steady() : check_transient();
    check_frames();
    if (!mesh || !is_valid_ || section_.is_broken) return nullptr;
    try {
      auto settings = std::make_shared<const ConductionSettings>(read_conduction(section_, *mesh));
      check_size_of_the_work(*settings);
      check_widths_of_beams(*settings);
      return settings;
    } catch (const BadTable& mistake) {
      fail(mistake.where, mistake.what());
      return nullptr;
    }
  }

 private:
  void fail(const Location& where, const std::string& message) {
    diagnostics_.add(where, message);
    is_valid_ = false;
  }
  [[nodiscard]] const Location& place_of(const char* key) const { return section_.entry(key)->where; }

  /// The heaters, the edges and their parts, and the regions' surfaces.
  [[nodiscard]] std::vector<const Node*> conditions() const {
    std::vector<const Node*> all;
    for (const NodePtr& heater : section_["heaters"].items) all.push_back(heater.get());
    for (const Entry& side : section_["boundary"].entries) {
      all.push_back(side.value.get());
      for (const NodePtr& part : parts_in_force(*side.value)) all.push_back(part.get());
    }
    for (const NodePtr& region : section_["regions"].items) {
      if (const Node* surface = region->find("surface")) all.push_back(surface);
    }
    return all;
  }

  [[nodiscard]] bool any_condition_has(std::initializer_list<const char*> keys) const {
    return std::ranges::any_of(conditions(), [&](const Node* condition) {
      return std::ranges::any_of(keys, [&](const char* key) { return condition->find(key) != nullptr; });
    });
  }

  void check_name(const Node& entry, const std::string& side) {
    const Node* name = entry.valid("name");
    if (name != nullptr && name->text != side && std::ranges::count(kSides, name->text) != 0)
      fail(name->where, "the results have a side named " + quote(name->text) + "; choose another name");
  }

  void check_names_and_parts() {
    for (const NodePtr& region : section_["regions"].items) check_name(*region, "");
    for (const Entry& side : section_["boundary"].entries) {
      const std::vector<NodePtr>& parts = side.value->items;
      check_name(*side.value, side.key);
      for (const NodePtr& part : parts) check_name(*part, side.key);
      if (const std::size_t hidden = parts.size() - parts_in_force(*side.value).size();
          hidden > 0 && !parts[hidden]->is_broken)
        diagnostics_.warn(parts[hidden]->where,
                          "this part has no shape, so it takes the whole edge and hides those before it");
    }
  }

  void check_beam(const Node& heater, std::size_t dimensions) {
    const Node& sigma = heater["gaussian"]["sigma"];
    if (!sigma.is_scalar() && sigma.entries.size() != dimensions)
      fail(sigma.where, dimensions == 3 ? "in three dimensions, a sigma by axis needs a z"
                                        : "a z needs three dimensions; give the job a depth");
    if (const Entry* at = heater.entry("at")) {
      is_valid_ &= check_dimensions(*at, dimensions == 3, diagnostics_);
      return;
    }
    const std::vector<NodePtr>& rows = heater["path"].items;
    const auto odd =
        std::ranges::find_if(rows, [&](const NodePtr& row) { return row->items.size() != dimensions + 1; });
    if (odd != rows.end())
      fail((*odd)->where, dimensions == 3 ? "in three dimensions, a point of a path is [seconds, x, y, z]"
                                          : "in two dimensions, a point of a path is [seconds, x, y]");
  }

  void check_heaters() {
    const Node* size = section_.valid("size");
    for (const NodePtr& heater : section_["heaters"].items) {
      if (size != nullptr && !heater->is_broken && heater->find("gaussian") != nullptr)
        check_beam(*heater, size->entries.size());
      if (heater->find("point") != nullptr && heater->find("power_density") != nullptr)
        diagnostics_.warn(heater->entry("power_density")->where,
                          "a point is one cell, so its power changes with the cell; write power, in watts");
    }
  }

  void check_labels(const Node& materials) {
    if (materials.entries.empty()) fail(materials.where, "materials lists no number");
    if (materials.entries.size() > conduction::kMostCellKinds)
      fail(materials.where, "materials may list at most 32,764 numbers");
    std::set<std::int64_t> numbers;
    for (const Entry& label : materials.entries) {
      const std::optional<std::int64_t> number = parse_number<std::int64_t>(label.key);
      if (!number || *number > (1LL << 53) || *number < -(1LL << 53))
        fail(label.where, "a label is a whole number that the image stores, not " + quote(label.key));
      else if (!numbers.insert(*number).second)
        fail(label.where, fmt::format("the label {} is listed twice", *number));
    }
  }

  /// Also gathers the properties of those that are used.
  void check_materials() {
    std::vector<const Node*> used{section_.valid("material")};
    for (const NodePtr& region : section_["regions"].items) {
      used.push_back(region->valid("material"));
      const Node* labelled = region->valid("materials");
      if (labelled == nullptr) continue;
      check_labels(*labelled);
      for (const Entry& label : labelled->entries) used.push_back(label.value.get());
    }
    std::map<std::string, const Node*> named{{kVoid, nullptr}};
    const Node* listed = section_.find("materials");
    for (const Entry& entry : listed != nullptr ? std::span(listed->entries) : std::span<const Entry>()) {
      if (!named.emplace(entry.key, entry.value.get()).second)
        fail(entry.where, "void is the name for a hole, and cannot be given to a material");
    }
    for (const Node* material : used) {
      if (material == nullptr) continue;
      const auto found = named.find(material->text);
      if (material->is_scalar() && found == named.end()) {
        fail(material->where,
             "no material is named " + quote(material->text) + " under materials" +
                 suggest(material->text, mapped(named, [](const auto& entry) { return entry.first; })));
      } else if (const Node* properties = material->is_scalar() ? found->second : material;
                 properties != nullptr && !properties->is_broken) {
        properties_.insert(properties);
      }
    }
    const Node* size = section_.valid("size");
    for (const Node* properties : properties_) {
      const Node& conductivity = (*properties)["conductivity"];
      if (size != nullptr && conductivity.find("x") != nullptr &&
          conductivity.entries.size() < size->entries.size())
        fail(conductivity.where, "in three dimensions, a conductivity by axis needs a z");
    }
  }

  void check_steady() {
    if (section_.find("duration") != nullptr)
      fail(place_of("duration"), "a steady job has no duration; leave out one of the two");
    if (section_.find("start_time") != nullptr)
      fail(place_of("start_time"), "a steady job has no start_time; leave out one of the two");
    if (section_.valid("boundary") == nullptr || section_.valid("heaters") == nullptr ||
        section_.valid("regions") == nullptr)
      return;
    if (!any_condition_has({"temperature", "convection", "radiation"})) {
      fail(place_of("steady"),
           "nothing fixes the temperature of this steady job; give an edge or a surface a temperature, "
           "convection or radiation, or a heater a temperature");
    }
    for_each_table(section_, [&](const Entry& table, std::string_view /*key*/) {
      diagnostics_.warn(table.where, "a steady job takes the last value of a table");
    });
  }

  void check_transient() {
    if (section_.find("duration") == nullptr)
      return fail(section_.where, "conduction needs a duration in seconds, or steady: true");
    if (section_.find("initial") == nullptr)
      fail(place_of("duration"), R"(a job with a duration needs "initial", the temperature at the start)");
    if (section_["method"].text == "implicit" && section_.find("time_step") == nullptr)
      fail(place_of("method"), R"(method: implicit needs "time_step", in seconds)");
    for (const Node* properties : properties_) check_capacity(*properties);
    const Node* duration = section_.valid("duration");
    if (duration == nullptr) return;
    const double start = start_time_of(section_);
    if (start > kLatestStart * duration->number())
      return fail(place_of("start_time"), "start_time may be at most 1e12 times the duration");
    const int unit = tick_exponent_for(duration->number());
    const Decimal end{Decimal::of(start).truncated_to(unit).value_or(0) +
                          Decimal::of(duration->number()).truncated_to(unit).value_or(0),
                      unit};
    check_recorded_times(section_["record"], start, end.to_double(), "time", diagnostics_);
    for (const Entry& entry : section_["record"].entries) {
      const Node* every = entry.value->valid("every");
      if (every != nullptr && entry.key != "probes" && duration->number() / every->number() > kMostPictures)
        fail(every->where, "this would be more than 10 million " + entry.key);
    }
  }

  void check_capacity(const Node& material) {
    for (const char* key : {"density", "heat_capacity"}) {
      if (material.find(key) == nullptr)
        fail(material.where, "with a duration, a material needs " + quote(key));
    }
  }

  void check_frames() {
    const Node* frames = section_["record"].valid("frames");
    if (frames == nullptr || frames->find("range") != nullptr || (*frames)["colormap"].text == "none") return;
    if (any_condition_has({"flux", "power_density", "power"})) {
      fail(frames->where,
           "with a flux or a power the temperatures are not known beforehand, so coloured frames "
           "need range: [low, high]");
    }
  }

  /// One that is wide along one axis and narrow along another is a line, and likely meant.
  void check_beam_against_body(const std::array<double, 3>& sigma, const Location& where) {
    double longest_side = 0;
    for (const Entry& side : section_["size"].entries)
      longest_side = std::max(longest_side, side.value->number());
    const auto wide = std::ranges::count_if(sigma, [&](double own) { return own > 2 * longest_side; });
    if (wide == 0 || (wide == 1 && std::ranges::count(sigma, 0.0) < 2)) return;
    diagnostics_.warn(
        where, fmt::format("the sigma of this gaussian, {} m, is far larger than the body, whose longest "
                           "side is {} m, so the heat is spread almost evenly; write sigma in metres",
                           std::ranges::max(sigma), longest_side));
  }

  void check_widths_of_beams(const ConductionSettings& settings) {
    for (std::size_t number = 0; number < settings.beams.size(); ++number) {
      check_beam_against_body(settings.problem.beams[number].sigma, settings.beams[number].where);
      for (int axis = 0; axis < settings.grid.dimensions(); ++axis) {
        const double sigma = settings.problem.beams[number].sigma[axis];
        if (sigma == 0 || settings.grid[axis] == 1 ||
            2 * sigma >= std::ranges::min(settings.problem.spacing.widths[axis]))
          continue;
        diagnostics_.warn(
            settings.beams[number].where,
            fmt::format("the sigma of this gaussian is under half a cell along {}, so the temperatures "
                        "near it depend on the cell; use a smaller cell",
                        kAxisNames[axis]));
        break;
      }
    }
  }

  void check_size_of_the_work(const ConductionSettings& settings) {
    const bool is_explicit = settings.method == conduction::Method::explicit_steps;
    if (settings.steps <= kEnormousSteps) return;
    const std::string count =
        fmt::format("this takes {} steps of {}", settings.steps, with_prefix(settings.time_step, "s"));
    const Recording& recording = settings.recording;
    std::string advice = is_explicit ? "; method: implicit is stable with a far longer time_step" : "";
    if (!recording.probe_names.empty() && 2 * recording.probes.count() > settings.steps)
      advice = "; a step ends at each time that the probes are recorded";
    if (settings.steps > kMostSteps)
      return fail(place_of("duration"), count + ", and the limit is 1e15" + advice);
    diagnostics_.warn(place_of("duration"), count + advice);
  }

  const Node& section_;
  Diagnostics& diagnostics_;
  std::set<const Node*> properties_;
  bool is_valid_ = true;
};

}  // namespace

std::shared_ptr<const ConductionSettings> check_and_read_conduction(const Node& section,
                                                                    Diagnostics& diagnostics) {
  return Checker(section, diagnostics).run();
}

}  // namespace gridkiln::config
