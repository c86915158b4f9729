#pragma once

// Where a Gaussian heater puts its heat. A cell gets the Gaussian's integral over it, so the total does not
// depend on the cells.
#include <map>

#include "kernels/conduction/body.hpp"

namespace gridkiln::conduction {

/// A beam at one place. A free cell of the box gets `watts` times its weight along each axis.
struct Spot {
  Box box;
  double watts = 0;
  std::size_t first_weight = 0;  // of those along x; y and z follow
};

struct Spots {
  std::vector<Spot> spots;
  std::vector<double> weights;
};

struct BeamAstray : std::runtime_error {
  BeamAstray(std::size_t number, double at, std::array<double, 3> where)
      : std::runtime_error("a beam has no solid to warm"), beam(number), time(at), place(where) {}
  std::size_t beam;
  double time;
  std::array<double, 3> place;
};

class Beams {
 public:
  /// The body must outlive it.
  explicit Beams(const Body& body);

  /// Adds the spots that make up the mean heating from one time to another: one for each half sigma or half
  /// cell that a beam moves. Returns the beams' mean power. Throws BeamAstray.
  Exchange add_spots(double from, double to, Spots& list);

  /// The cells that reach within two sigmas of a beam along each axis; none if it is astray.
  std::optional<Box> core(std::size_t number, double time);

  /// Throws BeamAstray if a beam is on at a point of its path that is out of the grid's reach.
  void check_paths(double until) const;

 private:
  /// With `watts` for a total of 1.
  struct Footprint {
    std::optional<std::array<double, 3>> place;
    Spot spot;
    std::vector<double> weights;
  };

  [[nodiscard]] std::array<int, 2> reach(int axis, double centre, double distance,
                                         bool prefers_earlier) const;
  void add_weights(int axis, const Box& box, double centre, double sigma, std::vector<double>& weights) const;
  const Region& free_cells(int layer);
  double weight_of_solid(const Footprint& footprint);
  const Footprint& footprint_at(std::size_t number, double time);
  [[nodiscard]] int spots_along(const Beam& beam, double from, double to) const;

  const Body& body_;
  std::array<std::vector<double>, 3> faces_;  // m, from the first corner
  std::array<double, 3> narrowest_ = {};
  std::vector<Footprint> latest_;     // by beam, since one may stand still
  std::map<int, Region> free_cells_;  // of some of the body's slabs, by their first layers
};

}  // namespace gridkiln::conduction
