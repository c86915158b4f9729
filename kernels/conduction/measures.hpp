#pragma once

// What is found from a body's temperatures on the host. They come in slabs, in order, with held cells at
// their temperatures, and no result depends on where the slabs are cut.
#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

/// Of temperatures, weighted by area or volume.
struct Statistics {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  double weight = 0;

  static Statistics of(double temperature, double weight) {
    return {temperature, temperature, temperature * weight, weight};
  }
  void operator+=(const Statistics& other);
  [[nodiscard]] double mean() const;
};

class Measures {
 public:
  /// `problem` is the body's, and the temperatures are those at `time`.
  Measures(const Body& body, const Problem& problem, double time);

  /// `field` reaches a cell beyond `slab`, where the grid does.
  void add(const Box& slab, BoxView<const double> field);
  /// For the heat that the free cells gained.
  void add_change(BoxView<const double> before, BoxView<const double> after);

  // By surface. The least and the greatest include the faces' corners.
  std::vector<double> heat_flows;  // inward
  std::vector<Statistics> surfaces;

  /// Of a nonlinear body, the flow that is left in equilibrium, which its solver finds only to rounding.
  double flow_noise = 0;

  std::vector<Statistics> groups;
  Statistics whole;  // unless the cells are cubic
  double stored = 0;
  double stored_sizes = 0;  // the sum of the sizes of the cells' gains

 private:
  void add_heaters(const CellMap& map, const Box& slab, BoxView<const double> field);
  [[nodiscard]] Statistics measure_face(const CellMap& map, Cell cell, int side,
                                        BoxView<const double> field) const;

  const Body& body_;
  std::vector<std::vector<LazyRegion>> heaters_;  // by group
  std::vector<Statistics> in_heaters_;            // for each of those in turn
  std::vector<Statistics> in_regions_;            // by group
  std::vector<double> values_;
};

/// In W/m² along an axis, at the cells' centres: the mean of two faces. `field` reaches a cell beyond `flux`.
void heat_flux(const Body& body, int axis, BoxView<const double> field, const double* values,
               BoxView<double> flux);

}  // namespace gridkiln::conduction
