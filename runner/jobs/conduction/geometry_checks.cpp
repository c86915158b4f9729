// The size and the cells of a `conduction` section, and whether its shapes and probes suit them.
#include <cmath>

#include "kernels/conduction/simulation.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/jobs/conduction/grading.hpp"
#include "runner/jobs/conduction/outline.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/simulation/keys.hpp"

namespace gridkiln::config {
namespace {

constexpr double kToleratedAreaError = 0.03;
constexpr double kDefaultGrowth = 1.25;

class GeometryChecker {
 public:
  GeometryChecker(const Node& section, Diagnostics& diagnostics)
      : section_(section),
        size_(section["size"]),
        cell_(section["cell"]),
        diagnostics_(diagnostics),
        dimensions_(static_cast<int>(size_.entries.size())) {}

  std::optional<Mesh> run() {
    check_axes();
    if (!is_valid_) return std::nullopt;
    smallest_ = cell_.is_scalar() ? cell_.number() : cell_.entries[0].value->number();
    for (const Entry& side : cell_.entries)
      smallest_ = side.key == "growth" ? smallest_ : std::min(smallest_, side.value->number());
    for (const Node* lengths : {&size_, &cell_, section_.find("origin")}) {
      if (lengths != nullptr) check_lengths(*lengths, "");
    }
    if (!is_valid_) return std::nullopt;
    gather_shapes();
    std::optional<Mesh> mesh = cut();
    if (!mesh) return std::nullopt;
    // Graded cells follow all the shapes, so without one they are not those that the job will have.
    if (has_all_shapes_ || cell_.find("min") == nullptr) {
      for (const auto& [node, side] : shapes_) check_one_shape(*node, *mesh, side);
    }
    is_valid_ &= check_places(section_, *mesh, body_text(*mesh), diagnostics_);
    return is_valid_ ? mesh : std::nullopt;
  }

 private:
  void fail(const Location& where, const std::string& message) {
    diagnostics_.add(where, message);
    is_valid_ = false;
  }

  void check_axes() {
    const Node* origin = section_.find("origin");
    for (const Node* triple : {&cell_, origin}) {
      const Entry* z = triple != nullptr ? triple->entry("z") : nullptr;
      if (z != nullptr && dimensions_ == 2 && (triple == &cell_ || z->value->number() != 0))
        fail(z->where, "a z needs three dimensions; give the job a depth");
    }
    if (dimensions_ == 3 && cell_.find("x") != nullptr && cell_.find("z") == nullptr)
      fail(cell_.where, "in three dimensions, cell needs a z");
    if (!is_axisymmetric(section_)) return;
    if (dimensions_ == 3)
      fail(section_["geometry"].where, "an axisymmetric job has no depth: x is its radius, and y its axis");
    if (origin_of(section_, 0) < 0)
      fail(section_["origin"]["x"].where, "in an axisymmetric job x is a radius, and cannot be negative");
    const Entry* left = section_["boundary"].entry("left");
    if (has_edge_on_axis(section_) && left != nullptr && !left->value->is_scalar())
      fail(left->where,
           "the left edge lies on the axis, and takes no condition; for a bore, give origin its radius as x");
  }

  /// So that they fit a Ruler.
  bool check_lengths(const Node& node, const std::string& key) {
    if (node.kind == Node::Kind::number && key != "growth" &&
        std::abs(node.number()) / smallest_ > kLongestSide) {
      fail(node.where, key + " is more than 1e9 cells");
      return false;
    }
    bool fit = true;
    for (const NodePtr& item : node.items) fit &= check_lengths(*item, "a corner");
    for (const Entry& entry : node.entries) fit &= check_lengths(*entry.value, entry.key);
    return fit;
  }

  void gather_shapes() {
    const auto add = [&](const Node* list, std::optional<Side> side) {
      has_all_shapes_ &= list == nullptr || !list->is_broken;
      for (const NodePtr& item : list != nullptr ? std::span(list->items) : std::span<const NodePtr>()) {
        const Entry* shape = item->is_broken ? nullptr : shape_entry(*item);
        if (shape == nullptr) continue;
        if (check_lengths(*shape->value, "") && check_dimensions(*shape, dimensions_ == 3, diagnostics_))
          shapes_.emplace_back(item.get(), side);
        else
          is_valid_ = has_all_shapes_ = false;
      }
    };
    const Node* initial = section_.find("initial");
    for (const Node* list : {section_.find("regions"), section_.find("heaters"),
                             initial != nullptr ? initial->find("regions") : nullptr})
      add(list, std::nullopt);
    for (int side = 0; side < 2 * dimensions_; ++side)
      add(section_["boundary"].find(kSides[side]), static_cast<Side>(side));
  }

  std::optional<MeshAxis> equal_cells(const Ruler& ruler, int axis) {
    const Entry& side = size_.entries[axis];
    const Node& given = cell_.is_scalar() ? cell_ : cell_[kAxisNames[axis]];
    const Length cell = ruler(given.number());
    const Length length = ruler(side.value->number());
    if (length > 0 && length % cell == 0)
      return MeshAxis{static_cast<int>(length / cell), ruler(origin_of(section_, axis)), cell};
    const auto multiple = [typed = Decimal::of(given.number())](Wide cells) {
      return Decimal{typed.digits * cells, typed.exponent}.to_string();
    };
    const Wide below = std::max<Wide>(length / cell, 1);
    fail(side.value->where,
         fmt::format("a {} of {} m is no whole number of cells of {} m; {} and {} are", side.key,
                     side.value->text, given.text, multiple(below), multiple(below + 1)));
    return std::nullopt;
  }

  std::optional<MeshAxis> graded_cells(const Ruler& ruler, int axis) {
    const Entry& side = size_.entries[axis];
    if (side.value->number() * kLongestSide < smallest_) {
      fail(side.value->where, side.key + " is less than a billionth of a cell");
      return std::nullopt;
    }
    const Node* growth = cell_.find("growth");
    const std::vector<Shape> shapes =
        mapped(shapes_, [](const auto& shaped) { return read_shape(*shaped.first); });
    std::optional<MeshAxis> cells = graded_axis(
        ruler, axis, ruler(origin_of(section_, axis)), ruler(side.value->number()),
        {smallest_, cell_["max"].number(), growth != nullptr ? growth->number() : kDefaultGrowth}, shapes);
    if (!cells)
      fail(cell_.where,
           fmt::format("this takes more than a million graded cells along {}; raise min, max or growth",
                       kAxisNames[axis]));
    return cells;
  }

  std::optional<Mesh> cut() {
    const Ruler ruler(smallest_);
    std::vector<MeshAxis> axes;
    for (int axis = 0; axis < dimensions_; ++axis) {
      if (const auto cells =
              cell_.find("min") != nullptr ? graded_cells(ruler, axis) : equal_cells(ruler, axis))
        axes.push_back(*cells);
    }
    if (std::ssize(axes) < dimensions_) return std::nullopt;
    Mesh mesh(ruler, axes);
    const std::string excess = excess_of(mesh.grid);
    if (excess.empty()) return mesh;
    fail(cell_.where, "a " + size_text(mesh.grid) + " grid is too large: " + excess);
    return std::nullopt;
  }

  [[nodiscard]] std::string excess_of(GridSize grid) const {
    using enum conduction::Method;
    if (1.0 * grid.width * grid.height * grid.layers() > kMostSteps) return "it has more than 1e15 cells";
    const auto method = section_.find("duration") == nullptr    ? steady
                        : section_["method"].text == "implicit" ? implicit_steps
                                                                : explicit_steps;
    const bool is_solved = method != explicit_steps;
    if (conduction::Layout(grid).cells() <=
        (is_solved ? conduction::most_solved_cells(grid) : conduction::kMostCells))
      return "";
    return fmt::format("it would need {} bytes, and the limit is {}",
                       conduction::Simulation::device_bytes(grid, method, cell_.is_scalar()),
                       !is_solved         ? "2e9 cells"
                       : grid.is_volume() ? "3.5e8 cells for steady and implicit jobs"
                                          : "5e8 cells for steady and implicit jobs");
  }

  [[nodiscard]] std::string body_text(const Mesh& mesh) const {
    std::vector<std::string> sides;
    sides.reserve(dimensions_);
    const bool has_origin = section_.find("origin") != nullptr;
    for (int axis = 0; axis < dimensions_; ++axis) {
      sides.push_back(has_origin ? fmt::format("{} {} to {}", kAxisNames[axis], mesh.face(axis, 0),
                                               mesh.face(axis, mesh.grid[axis]))
                                 : size_.entries[axis].value->text);
    }
    return fmt::format("the {}, which {} {} m", dimensions_ == 2 ? "plate" : "body",
                       has_origin ? "spans" : "is", join(sides, has_origin ? ", " : " by "));
  }

  /// Of a part, only the outline on its side matters.
  void check_one_shape(const Node& shaped, const Mesh& mesh, std::optional<Side> side) {
    if (side && file_of(read_shape(shaped)) == nullptr && !box_around(read_shape(shaped), mesh))
      return fail(
          shaped.entries[0].where,
          "this part covers no cell: its shape must reach into the body as far as the cells' centres");
    if (!check_shape(shaped, mesh, diagnostics_)) {
      is_valid_ = false;
      return;
    }
    const auto [cells, share] = coverage_of(read_shape(shaped), mesh, side);
    if (cells == 0 || !(std::abs(share - 1) > kToleratedAreaError)) return;
    const Entry& written = shaped.entries[0];
    diagnostics_.warn(written.where,
                      fmt::format("the edges of this {} miss the cells' faces, and its {} cells have {} % {} "
                                  "{} than it; use a smaller cell",
                                  written.key, cells, std::lround(std::min(100 * std::abs(share - 1), 1e9)),
                                  share > 1 ? "more" : "less", dimensions_ == 2 || side ? "area" : "volume"));
  }

  const Node& section_;
  const Node& size_;
  const Node& cell_;
  Diagnostics& diagnostics_;
  int dimensions_;
  double smallest_ = 0;  // of the cells
  std::vector<std::pair<const Node*, std::optional<Side>>> shapes_;
  bool has_all_shapes_ = true;
  bool is_valid_ = true;
};

}  // namespace

std::optional<Mesh> check_and_read_mesh(const Node& section, Diagnostics& diagnostics) {
  const Node* origin = section.find("origin");
  if (section.valid("size") == nullptr || section.valid("cell") == nullptr ||
      (origin != nullptr && origin->is_broken))
    return std::nullopt;
  return GeometryChecker(section, diagnostics).run();
}

}  // namespace gridkiln::config
