// The rules of the `conduction` section that span several keys.
#include <cmath>

#include "kernels/conduction/stencil.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

constexpr double kToleratedAreaError = 0.03;
constexpr std::int64_t kEnormousSteps = 1'000'000;

/// Counting the steps visits each snapshot and frame.
constexpr double kMostPictures = 1e7;

/// The part of a shape's own area that lies on the plate, in cells.
double true_area(const Entry& shape, double cell, GridSize grid) {
  const auto length = [&](const char* key) { return (*shape.value)[key].number() / cell; };
  const auto inside = [](double from, double to, double side) {
    return std::clamp(to, 0.0, side) - std::clamp(from, 0.0, side);
  };
  const double x = length("x");
  const double y = length("y");
  if (shape.key == "rect")
    return inside(x, x + length("width"), grid.width) * inside(y, y + length("height"), grid.height);
  constexpr int kStrips = 256;
  const double radius = length("radius");
  const double strip = inside(x - radius, x + radius, grid.width) / kStrips;
  double area = 0;
  for (int number = 0; number < kStrips; ++number) {
    const double across = std::max(0.0, x - radius) + (number + 0.5) * strip - x;
    const double half = std::sqrt(std::max(0.0, radius * radius - across * across));
    area += strip * inside(y - half, y + half, grid.height);
  }
  return area;
}

class Checker {
 public:
  Checker(const Node& section, Diagnostics& diagnostics) : section_(section), diagnostics_(diagnostics) {}

  std::shared_ptr<const ConductionSettings> run() {
    if (section_.kind != Node::Kind::map) return nullptr;
    check_geometry();
    if (const Node* steady = section_.valid("steady"))
      steady->text == "true" ? check_steady() : check_transient();
    check_frames();
    if (!is_valid_ || section_.is_broken) return nullptr;
    auto settings = std::make_shared<const ConductionSettings>(read_conduction(section_));
    check_size_of_the_work(*settings);
    return settings;
  }

 private:
  void fail(const Location& where, const std::string& message) {
    diagnostics_.add(where, message);
    is_valid_ = false;
  }
  [[nodiscard]] const Location& place_of(const char* key) const { return section_.entry(key)->where; }

  /// The heaters and the edges.
  [[nodiscard]] std::vector<const Node*> conditions() const {
    std::vector<const Node*> all;
    for (const NodePtr& heater : section_["heaters"].items) all.push_back(heater.get());
    for (const Entry& side : section_["boundary"].entries) all.push_back(side.value.get());
    return all;
  }

  [[nodiscard]] bool any_condition_has(std::initializer_list<const char*> keys) const {
    return std::ranges::any_of(conditions(), [&](const Node* condition) {
      return std::ranges::any_of(keys, [&](const char* key) { return condition->find(key) != nullptr; });
    });
  }

  bool check_lengths(const Node& lengths) {
    bool fit = true;
    for (const Entry& length : lengths.entries) {
      if (std::abs(length.value->number()) / cell_ <= kLongestSide) continue;
      fail(length.value->where, length.key + " is more than 1e9 cells");
      fit = false;
    }
    return fit;
  }

  std::optional<int> cells_along(const Entry& side) {
    const Ruler ruler(cell_);
    const Wide length = ruler(side.value->number());
    if (length > 0 && length % ruler.cell() == 0) return static_cast<int>(length / ruler.cell());
    const auto multiple = [&](Wide cells) {
      return Decimal{Decimal::of(cell_).digits * cells, Decimal::of(cell_).exponent}.to_string();
    };
    const Wide below = std::max<Wide>(length / ruler.cell(), 1);
    fail(side.value->where,
         fmt::format("a {} of {} m is no whole number of cells of {} m; {} and {} are", side.key,
                     side.value->text, section_["cell"].text, multiple(below), multiple(below + 1)));
    return std::nullopt;
  }

  void check_geometry() {
    const Node* size = section_.valid("size");
    if (size == nullptr || section_.valid("cell") == nullptr) return;
    cell_ = section_["cell"].number();
    if (!check_lengths(*size)) return;
    const std::optional<int> width = cells_along(size->entries[0]);
    const std::optional<int> height = cells_along(size->entries[1]);
    if (!width || !height) return;
    grid_ = {*width, *height};
    const Node* initial = section_.find("initial");
    for (const Node* list : {section_.find("regions"), section_.find("heaters"),
                             initial != nullptr ? initial->find("regions") : nullptr})
      check_shape_list(list);
    const auto is_inside = [&](const Node& probe) {
      const auto within = [&](const char* axis, const char* side) {
        return probe[axis].number() >= 0 && probe[axis].number() <= (*size)[side].number();
      };
      const bool inside = within("x", "width") && within("y", "height");
      is_valid_ &= inside;
      return inside;
    };
    check_probes(section_["probes"], is_inside,
                 fmt::format("the plate, which is {} by {} m", (*size)["width"].text, (*size)["height"].text),
                 diagnostics_);
  }

  void check_shape_list(const Node* list) {
    if (list == nullptr) return;
    Node measurable{.kind = Node::Kind::list, .where = list->where};
    for (const NodePtr& item : list->items) {
      if (item->is_broken || !check_lengths(*item->entries[0].value)) continue;
      measurable.items.push_back(item);
      check_area(*item);
    }
    check_shapes(
        &measurable, grid_, [&](const Node& shaped) { return read_shape_in_metres(shaped, cell_); },
        diagnostics_);
  }

  void check_area(const Node& shaped) {
    const Entry& written = shaped.entries[0];
    const Shape shape = read_shape_in_metres(shaped, cell_);
    std::int64_t cells = 0;
    if (written.key == "rect") {
      const Box box = clip(std::get<Box>(shape), grid_).value_or(Box{});
      cells = GridSize{box.width, box.height}.cells();
    } else if (const auto* circle = std::get_if<Circle>(&shape)) {
      constexpr double kAmpleRadius = 1000;
      if (circle->radius < kAmpleRadius * cell_ && covers_a_cell(*circle, grid_))
        cells = count_cells(*circle, grid_);
    }
    if (cells == 0) return;
    const double error = static_cast<double>(cells) / true_area(written, cell_, grid_) - 1;
    if (std::abs(error) <= kToleratedAreaError) return;
    diagnostics_.warn(written.where,
                      fmt::format("the edges of this {} miss the cells' faces, and its {} cells have {} % {} "
                                  "area than it; use a smaller cell",
                                  written.key, cells, std::lround(std::min(100 * std::abs(error), 1e9)),
                                  error > 0 ? "more" : "less"));
  }

  void check_steady() {
    if (section_.find("duration") != nullptr)
      fail(place_of("duration"), "a steady job has no duration; leave out one of the two");
    if (section_.valid("boundary") == nullptr || section_.valid("heaters") == nullptr) return;
    if (!any_condition_has({"temperature", "convection"})) {
      fail(place_of("steady"),
           "nothing fixes the temperature of this steady job; give an edge a temperature or convection, or a "
           "heater a temperature");
    }
    for (const Node* condition : conditions()) warn_of_tables(*condition);
  }

  void warn_of_tables(const Node& node) {
    for (const Entry& entry : node.entries) {
      if (entry.key == "table")
        diagnostics_.warn(entry.where, "a steady job takes the last value of a table");
      warn_of_tables(*entry.value);
    }
  }

  void check_transient() {
    if (section_.find("duration") == nullptr)
      return fail(section_.where, "conduction needs a duration in seconds, or steady: true");
    if (section_.find("initial") == nullptr)
      fail(place_of("duration"), R"(a job with a duration needs "initial", the temperature at the start)");
    if (section_["method"].text == "implicit" && section_.find("time_step") == nullptr)
      fail(place_of("method"), R"(method: implicit needs "time_step", in seconds)");
    check_capacity(section_);
    for (const NodePtr& region : section_["regions"].items) check_capacity(*region);
    const Node* duration = section_.valid("duration");
    if (duration == nullptr) return;
    check_recorded_times(section_["record"], *duration, "time", diagnostics_);
    for (const Entry& entry : section_["record"].entries) {
      const Node* every = entry.value->valid("every");
      if (every != nullptr && entry.key != "probes" && duration->number() / every->number() > kMostPictures)
        fail(every->where, "this would be more than 10 million " + entry.key);
    }
  }

  void check_capacity(const Node& owner) {
    const Node* material = owner.valid("material");
    if (material == nullptr) return;
    for (const char* key : {"density", "heat_capacity"}) {
      if (material->find(key) == nullptr)
        fail(material->where, "with a duration, a material needs " + quote(key));
    }
  }

  void check_frames() {
    const Node* frames = section_["record"].valid("frames");
    if (frames == nullptr || frames->find("range") != nullptr || (*frames)["colormap"].text == "none") return;
    if (any_condition_has({"flux", "power_density"})) {
      fail(frames->where,
           "with a flux or a power density the temperatures are not known beforehand, so coloured frames "
           "need range: [low, high]");
    }
  }

  void check_size_of_the_work(const ConductionSettings& settings) {
    const bool is_explicit = settings.method == conduction::Method::explicit_steps;
    if (conduction::Layout(grid_).cells() >
        (is_explicit ? conduction::kMostCells : conduction::kMostSolvedCells)) {
      fail(section_["cell"].where,
           "a " + size_text(grid_) + " grid is too large: the limit is " +
               (is_explicit ? "2e9 cells" : "5e8 cells for steady and implicit jobs"));
    }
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
  double cell_ = 0;
  GridSize grid_;
  bool is_valid_ = true;
};

}  // namespace

std::shared_ptr<const ConductionSettings> check_and_read_conduction(const Node& section,
                                                                    Diagnostics& diagnostics) {
  return Checker(section, diagnostics).run();
}

}  // namespace gridkiln::config
