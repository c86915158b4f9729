#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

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

/// What explicit steps need of some layers of a body, or rows of a plane. The ghosts at a cut are those of
/// the edge that lies that way, so the cells beside them come out wrong.
struct Cutout {
  GridSize grid;
  std::vector<Code> codes;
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
  /// Throws BadGeometry, or std::runtime_error if there are too many kinds of cell. One in `runs` cannot
  /// go to a device, but can be cut out. A steady one is always flat.
  explicit Body(const Problem& problem, Storage storage = Storage::flat);
  /// One that can only be stepped, by the Rounds of the whole, and `hold` a field.
  explicit Body(const Cutout& cutout);
  [[nodiscard]] Cutout cut_out(int first, int count) const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const CellMap<Code>& map() const { return codes_; }
  /// Only of a flat one.
  [[nodiscard]] std::span<const Code> codes() const {
    return {codes_.data(), static_cast<std::size_t>(layout_.cells())};
  }
  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }
  [[nodiscard]] const Kind& kind(int index) const { return kinds_[kind_of(codes_[index])]; }
  [[nodiscard]] const Material& material(int index) const { return materials_[kind_of(codes_[index])]; }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  /// In the order of their cells.
  [[nodiscard]] const std::vector<Contact>& contacts() const { return contacts_; }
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
  [[nodiscard]] const Piece& piece_at(int index, double temperature) const {
    return *laws_[kind_of(codes_[index])].piece_at(pieces_.data(), temperature);
  }

  [[nodiscard]] const Diagnostics& diagnostics() const { return diagnostics_; }
  /// Whether a curved or slanting surface may pass through the cell.
  [[nodiscard]] bool is_near_a_curve(Cell cell) const;
  /// Those of the grid that are not solid. They include the floating ones: solid that, in a steady problem,
  /// touches nothing that fixes its temperature.
  [[nodiscard]] std::int64_t empty_cells() const { return empty_cells_; }
  [[nodiscard]] std::int64_t floating_cells() const { return floating_cells_; }
  [[nodiscard]] bool is_all_free() const { return !has_held_cells_ && empty_cells_ == 0; }

  /// Over its own arrays, which have no codes unless it is flat; or over a device's copies.
  [[nodiscard]] const AnyStencil& stencil() const { return stencil_; }
  [[nodiscard]] AnyStencil stencil_over(const Code* codes, const Kind* kinds,
                                        const Interval* intervals) const;

  [[nodiscard]] double volume(int index) const;
  [[nodiscard]] Face face(int index, int side) const;
  /// In W, into a solid cell at `own`. `theirs` counts only if the neighbour is solid too.
  [[nodiscard]] Crossing cross(int index, int side, double own, double theirs, const double* values) const;
  /// `own` is the temperature of the contact's cell.
  [[nodiscard]] Exchange exchange(Contact contact, double own, const double* values) const;
  /// That of a face through which `flow` enters a solid cell at `own`.
  [[nodiscard]] double face_temperature(int index, int side, double own, double flow) const;

  /// By source.
  [[nodiscard]] std::vector<double> values_at(double time) const;
  [[nodiscard]] std::vector<double> mean_values(double from, double to) const;

  /// What the powered heaters bring.
  [[nodiscard]] Exchange power(const double* values) const;

  /// The mean of the temperatures that the free cells touch, by conductance; none if they touch none.
  [[nodiscard]] std::optional<double> surrounding_temperature(const double* values) const;

  /// Gives the held cells their temperatures, and the empty ones NaN. Where there are those, no other cell is
  /// left NaN.
  void hold(BoxView<double> field, const double* values) const;

 private:
  // painting.cpp
  Code surface_code(int surface, double share = 1);
  Code solid_code(const Material& material, int source);
  Code code_of(const Filling& filling);
  void paint_edges();
  void paint_regions(const Problem& problem, CellMap<int>* owners);
  void paint_part(const EdgePart<Area>& part, std::size_t number);
  void paint_heater(const Heater<Area>& heater, std::size_t number);
  void share_curved_faces(const Problem& problem, const CellMap<int>& owners);
  // diagnostics.cpp
  void inspect_regions(const Problem& problem);
  void inspect_surfaces();
  void inspect_held_heaters(const Problem& problem);
  // floating.cpp
  void remove_floating(const Problem& problem);
  // body.cpp
  void add_sources(const Condition& surface);
  void add_laws(const Problem& problem);
  void survey();
  template <class Use>
  auto at_face(int index, int side, Use use) const;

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
  CellMap<Code> codes_;
  std::vector<Condition> surfaces_;
  std::vector<int> surface_sources_;
  std::vector<Interval> intervals_;
  std::vector<Kind> kinds_;
  std::vector<Material> materials_;  // by kind
  std::map<std::pair<Material, int>, Code> solid_codes_;
  std::map<std::pair<int, double>, Code> surface_codes_;
  std::vector<Source> sources_;
  std::vector<Contact> contacts_;
  AnyStencil stencil_;
  double unit_area_ = 1;  // what a Kind's values are given for
  double unit_volume_ = 1;
  bool has_held_cells_ = false;
  std::vector<Box> curved_boxes_;  // only if there are surfaces among the regions
  Diagnostics diagnostics_;
  std::int64_t empty_cells_ = 0;
  std::int64_t floating_cells_ = 0;
};

}  // namespace gridkiln::conduction
