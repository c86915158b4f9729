#pragma once

#include <memory>
#include <optional>
#include <span>

#include "kernels/conduction/problem.hpp"
#include "kernels/conduction/stencil.hpp"

namespace gridkiln::conduction {

/// A quantity that the cells depend on: a temperature, or the heat that a face or a cell gets.
struct Source {
  Curve curve{};
  double scale = 1;
  bool is_temperature = false;
  std::int64_t powered_cells = 0;
};

/// Each material is a kind of cell, and so is each pair of a heater and a material under it.
constexpr std::size_t kMostCellKinds = kMostKinds - kEdgeKinds;

/// Throws std::runtime_error for more than that.
void require_few_kinds(std::size_t count);

/// A problem cut into cells, on the host. Fields here are the grid's cells alone, row after row.
class Body {
 public:
  /// Throws std::runtime_error if there are more than kMostCellKinds kinds of cell.
  explicit Body(const Problem& problem);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::span<const Code> codes() const {
    return {codes_.get(), static_cast<std::size_t>(layout_.cells())};
  }
  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  [[nodiscard]] const std::vector<Contact>& contacts() const { return contacts_; }
  [[nodiscard]] Stencil stencil() const {
    return {codes_.get(), kinds_.data(), static_cast<int>(layout_.pitch)};
  }

  /// By source.
  [[nodiscard]] std::vector<double> values_at(double time) const;
  [[nodiscard]] std::vector<double> mean_values(double from, double to) const;

  /// What the powered heaters bring.
  [[nodiscard]] Exchange power(const double* values) const;

  /// The mean of the temperatures that the free cells touch, by conductance; none if they touch none.
  [[nodiscard]] std::optional<double> surrounding_temperature(const double* values) const;

  /// Gives the held cells their temperatures.
  void hold(double* field, const double* values) const;

  /// Inward, by Side.
  [[nodiscard]] std::array<double, 4> edge_flows(const double* field, const double* values) const;

  /// The heat that the free cells gained between two fields, and the sum of the sizes of their gains.
  [[nodiscard]] std::array<double, 2> stored_heat(const double* before, const double* after) const;

 private:
  void add_edges(const Problem& problem);
  void paint(const Problem& problem);
  void survey();

  /// Calls `visit(kind, offset in a field)` for each cell of a row.
  template <class Visit>
  void for_each_cell_of_row(std::int64_t y, Visit visit) const;

  Layout layout_;
  std::unique_ptr<Code[]> codes_;
  std::vector<Kind> kinds_;
  std::vector<Source> sources_;
  std::vector<Contact> contacts_;
  bool has_held_cells_ = false;
};

}  // namespace gridkiln::conduction
