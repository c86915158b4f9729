#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "kernels/conduction/cell_map.hpp"
#include "kernels/conduction/nonlinear_stencil.hpp"
#include "kernels/conduction/problem.hpp"

namespace gridkiln::conduction {

/// A quantity that the cells depend on: a temperature, or the heat that a face or a cell gets.
struct Source {
  Curve curve{};
  double scale = 1;
  bool is_temperature = false;
  double powered = 0;           // how many cubic cells get it, or what volume of others
  Curve from_flux{};            // see Condition
  std::size_t heater = 0;       // its number, if it holds solid cells
  bool is_coefficient = false;  // of convection or radiation
};

/// Each material is a kind of cell, and so is each pair of a heater and a material under it. The four edges
/// of a plane are kinds too.
constexpr std::size_t kMostCellKinds = kMostKinds - 4;

/// Throws std::runtime_error for more than that.
void require_few_kinds(std::size_t count);

/// Along an axis, with a ghost at each end.
std::vector<Interval> intervals_of(GridSize grid, const Spacing& spacing, int axis);

/// A face of a solid cell, in whole units whatever the geometry.
struct Face {
  double area = 0;        // m², of the staircase
  double resistance = 0;  // K/W, from the centre
};

/// What is probably not as it was meant.
struct Diagnostics {
  std::vector<std::size_t> hidden_regions;  // by later ones
  std::vector<std::size_t> thin_regions;    // curved or slanting, and too thin for the cells
  std::vector<std::pair<std::size_t, std::size_t>> unused_labels;  // a region, and one of its fillings
  std::vector<int> idle_surfaces;                                  // whose condition reaches no solid
  std::vector<std::size_t> insulating_heaters;  // held, in a material that keeps their heat in
  std::vector<std::size_t> weakening_heaters;   // whose power density replaces a greater one
};

/// What explicit steps need of some layers of a body, or rows of a plane. The cells beside a cut come out
/// wrong.
struct Cutout {
  GridSize grid;
  std::vector<Code> codes;  // with the cells beyond a cut as ghosts
  std::vector<Kind> kinds;
  std::vector<Interval> intervals;
  std::vector<Law> laws;
  std::vector<Piece> pieces;
  double kelvins_at_zero = 0;
  bool is_nonlinear = false;
  bool is_all_free = false;
};

/// A problem cut into cells, on the host.
class Body {
 public:
  /// Throws BadGeometry, or std::runtime_error if there are too many kinds of cell. One that will be stepped
  /// in several `parts` is not whole: it paints its cells again, slab by slab, whenever they are asked for.
  /// So `problem` must outlive it. It cannot go to a device, but can be cut out.
  explicit Body(const Problem& problem, int parts = 1);
  /// One that can only be stepped, by the Rounds of the whole, and `hold` a field.
  explicit Body(const Cutout& cutout);
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  ~Body();

  [[nodiscard]] Cutout cut_out(int first, int count) const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] bool is_whole() const { return !painter_; }

  /// A map of at least the layers that a box reaches. It is best to ask in their order. Thread-safe.
  [[nodiscard]] std::shared_ptr<const CellMap> cells(const Box& box) const;
  /// The layers that are worth painting at once.
  [[nodiscard]] int slab_thickness() const { return slab_thickness_; }
  /// Calls `use(slab, its map)` in order, for the layers from `begin` to `end`.
  void for_each_slab(int begin, int end, const std::function<void(const Box&, const CellMap&)>& use) const;

  // Only of a whole one.
  [[nodiscard]] std::span<const Code> codes() const { return map_->codes(); }
  [[nodiscard]] const Kind& kind(int index) const { return map_->kind(index); }
  /// In the order of their cells.
  [[nodiscard]] const std::vector<Contact>& contacts() const { return contacts_; }

  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }
  [[nodiscard]] const Kind& kind_by(Code code) const { return kinds_[kind_of(code)]; }
  [[nodiscard]] const Material& material_by(Code code) const { return materials_[kind_of(code)]; }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  /// The problem's, and a last insulated one for the solid that floats.
  [[nodiscard]] const std::vector<Condition>& surfaces() const { return surfaces_; }
  /// Of the three axes in turn; none if the cells are cubic.
  [[nodiscard]] const std::vector<Interval>& intervals() const { return intervals_; }

  [[nodiscard]] const Spacing& spacing() const { return spacing_; }
  [[nodiscard]] const std::vector<Beam>& beams() const { return beams_; }

  /// Then the stencil alone is that of a linear body with the laws' units, and with no convection.
  [[nodiscard]] bool is_nonlinear() const { return is_nonlinear_; }
  [[nodiscard]] bool radiates() const { return radiates_; }
  [[nodiscard]] Laws laws() const { return {laws_.data(), pieces_.data(), kelvins_at_zero_}; }
  [[nodiscard]] const std::vector<Law>& laws_by_kind() const { return laws_; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  /// Of a solid cell.
  [[nodiscard]] const Piece& piece_by(Code code, double temperature) const {
    return *laws_[kind_of(code)].piece_at(pieces_.data(), temperature);
  }

  [[nodiscard]] const Diagnostics& diagnostics() const { return diagnostics_; }
  /// Whether a curved or slanting surface may pass through the cell.
  [[nodiscard]] bool is_near_a_curve(Cell cell) const;
  /// Those of the grid that are not solid. They include the floating ones: solid that, in a steady problem,
  /// touches nothing that fixes its temperature.
  [[nodiscard]] std::int64_t empty_cells() const { return empty_cells_; }
  [[nodiscard]] std::int64_t floating_cells() const { return floating_cells_; }
  [[nodiscard]] bool is_all_free() const { return !has_held_cells_ && empty_cells_ == 0; }

  /// Over its own arrays, which have no codes unless it is whole; or over a device's copies.
  [[nodiscard]] const AnyStencil& stencil() const { return stencil_; }
  [[nodiscard]] AnyStencil stencil_over(const Code* codes, const Kind* kinds,
                                        const Interval* intervals) const;

  [[nodiscard]] double volume(int index) const;
  [[nodiscard]] Face face(const Touch& touch) const;
  /// In W, into a solid cell at `own`. `theirs` counts only if the neighbour is solid too.
  [[nodiscard]] Crossing cross(const Touch& touch, double own, double theirs, const double* values) const;
  /// `own` is the temperature of the contact's cell.
  [[nodiscard]] Exchange exchange(const Touch& contact, double own, const double* values) const;
  /// That of a face through which `flow` enters a solid cell at `own`.
  [[nodiscard]] double face_temperature(const Touch& touch, double own, double flow) const;

  /// By source.
  [[nodiscard]] std::vector<double> values_at(double time) const;
  [[nodiscard]] std::vector<double> mean_values(double from, double to) const;

  /// What the powered heaters bring.
  [[nodiscard]] Exchange power(const double* values) const;

  // These two need a whole one.

  /// The mean of the temperatures that the free cells touch, by conductance; none if they touch none.
  [[nodiscard]] std::optional<double> surrounding_temperature(const double* values) const;

  /// Gives the held cells their temperatures, and the empty ones NaN. Where there are those, no other cell is
  /// left NaN.
  void hold(BoxView<double> field, const double* values) const;

 private:
  class Painter;

  void add_sources(const Condition& surface);
  void add_laws(const Problem& problem);
  void count_cells(const CellMap& map);
  template <class Use>
  auto at_face(const Touch& touch, Use use) const;

  Layout layout_;
  bool is_cubic_;
  bool is_nonlinear_;
  bool radiates_ = false;
  double kelvins_at_zero_;
  Spacing spacing_;
  std::vector<Beam> beams_;
  std::vector<Law> laws_;  // by kind
  std::vector<Piece> pieces_;
  double cell_ = 1;  // the side of a cubic cell
  std::vector<Condition> surfaces_;
  std::vector<int> surface_sources_;
  std::vector<Interval> intervals_;
  std::vector<Kind> kinds_;
  std::vector<Material> materials_;  // by kind
  std::vector<Source> sources_;
  std::vector<int> source_order_;  // in which they are summed, whichever slab showed each first
  std::vector<Contact> contacts_;
  AnyStencil stencil_;
  double unit_area_ = 1;  // what a Kind's values are given for
  double unit_volume_ = 1;
  bool has_held_cells_ = false;
  std::vector<Box> curved_boxes_;  // only if there are surfaces among the regions
  Diagnostics diagnostics_;
  std::int64_t empty_cells_ = 0;
  std::int64_t floating_cells_ = 0;
  int slab_thickness_ = 1;
  std::unique_ptr<Painter> painter_;
  mutable std::shared_ptr<const CellMap> map_;  // of all its cells, or else the latest
  mutable std::mutex mutex_;
};

}  // namespace gridkiln::conduction
