#include "kernels/conduction/probe.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace gridkiln::conduction {
namespace {

/// Exact at both ends, and for equal values.
double blend(double from, double to, double share) { return share == 1 ? to : from + (to - from) * share; }

bool has_axis(unsigned axes, int axis) { return (axes >> axis & 1U) != 0; }

Cell cell_at(GridSize grid, Position position) {
  Cell own;
  for (int axis = 0; axis < grid.dimensions(); ++axis)
    own[axis] = std::clamp(static_cast<int>(position[axis]), 0, grid[axis] - 1);
  return own;
}

Box cells_around(GridSize grid, Cell own) {
  return overlap({own.x - 1, own.y - 1, 3, 3, own.z - 1, 3}, Box::of(grid)).value_or(Box{});
}

/// The cell that holds the point, or a solid one that it touches. A point on a curved surface may lie just
/// off the staircase, and then the nearest serves.
Cell solid_cell_at(const Body& body, const CellMap& map, Position position, std::size_t number) {
  const GridSize grid = body.layout().grid;
  const Cell own = cell_at(grid, position);
  if (map.kind(body.layout().index(own)).is_solid()) return own;
  const Box near = cells_around(grid, own);
  std::optional<Cell> nearest;
  double least = body.is_near_a_curve(own) ? 1 : std::numeric_limits<double>::min();
  for (std::int64_t row = 0; row < near.rows(); ++row) {
    for (Cell cell = near.start_of_row(row); cell.x < near.end(0); ++cell.x) {
      double square = 0;
      for (int axis = 0; axis < grid.dimensions(); ++axis) {
        const double gap = position[axis] - std::clamp(position[axis], 1.0 * cell[axis], cell[axis] + 1.0);
        square += gap * gap;
      }
      if (square >= least || !map.kind(body.layout().index(cell)).is_solid()) continue;
      least = square;
      nearest = cell;
    }
  }
  if (nearest) return *nearest;
  const bool floats = map.kind(body.layout().index(own)).surface + 1 == std::ssize(body.surfaces());
  throw BadGeometry(BadGeometry::List::probes, number,
                    floats ? "this probe lies in solid that touches nothing that fixes a temperature"
                           : "this probe lies in air or in a hole, where there is no temperature");
}

unsigned upper_axes(Cell cell, Position position) {
  unsigned axes = 0;
  for (int axis = 0; axis < 3; ++axis) axes |= position[axis] < cell[axis] + 0.5 ? 0 : 1U << axis;
  return axes;
}

}  // namespace

struct Corner::Weighted {
  double temperature = 0;
  std::array<double, 3> weights = {};  // conductances for a unit of area, by axis
};

Corner::Corner(const Body& body, const CellMap& map, int index, unsigned upper)
    : body_(&body), upper_(upper), count_(1U << body.layout().grid.dimensions()) {
  for (unsigned cell = 0; cell < count_; ++cell) {
    cells_[cell] = index;
    bool would_be_solid = true;
    for (int axis = 0; axis < 3; ++axis) {
      if (!has_axis(cell, axis)) continue;
      cells_[cell] += body.layout().offset(2 * axis + (has_axis(upper, axis) ? 1 : 0));
      would_be_solid &= is_solid(1U << axis);
    }
    codes_[cell] = map[cells_[cell]];
    solid_ |= kind(cell).is_solid() ? 1U << cell : 0;
    is_convex_ &= (cell & (cell - 1)) == 0 || would_be_solid == is_solid(cell);
  }
}

std::array<double, 8> Corner::gather(Cell cell, BoxView<const double> field) const {
  std::array<double, 8> values{};
  for (unsigned other = 0; other < count_; ++other) {
    Cell at = cell;
    for (int axis = 0; axis < 3; ++axis)
      at[axis] += !has_axis(other, axis) ? 0 : has_axis(upper_, axis) ? 1 : -1;
    if (is_solid(other)) values[other] = field[at];
  }
  return values;
}

double Corner::temperature(unsigned axes, const double* field, const double* values) const {
  const double through_solid = from(0, axes, field, values).temperature;
  if (is_convex_) return through_solid;
  // In an inner corner the faces take over as far as their conditions outweigh the solid's conduction.
  double strongest = 0;
  double weights = 0;
  double faces = 0;
  for (unsigned cell = 0; cell < count_; ++cell) {
    for (int axis = 0; (cell & ~axes) == 0 && is_solid(cell) && axis < 3; ++axis) {
      if (!has_axis(axes, axis) || is_solid(cell ^ 1U << axis)) continue;
      const double conducted = body_->face(touch(cell, axis)).resistance;
      const double inside = from(cell, 0, field, values).temperature;
      const double weight = body_->cross(touch(cell, axis), inside, 0, values).own_slope * conducted;
      const bool is_given = kind(cell ^ 1U << axis).resistance == 0;
      if (weight == 0) continue;
      strongest = std::max(strongest, is_given ? 1 : weight);
      weights += weight;
      faces = blend(faces, on_surface(cell, axis, inside, values), weight / weights);
    }
  }
  return blend(through_solid, faces, strongest);
}

Touch Corner::touch(unsigned cell, int axis) const {
  return {cells_[cell], 2 * axis + (has_axis(upper_ ^ cell, axis) ? 1 : 0), codes_[cell],
          codes_[cell ^ 1U << axis]};
}

double Corner::on_surface(unsigned cell, int axis, double inside, const double* values) const {
  const Kind& beyond = kind(cell ^ 1U << axis);
  if (beyond.resistance == 0) return values[beyond.source];
  const Touch face = touch(cell, axis);
  return body_->face_temperature(face, inside, body_->cross(face, inside, 0, values).flow);
}

/// The last half cell is taken through solid if it can be. Otherwise each surface's condition carries the
/// point on the others onward, and a given temperature prevails.
Corner::Weighted Corner::from(unsigned cell, unsigned axes, const double* field, const double* values) const {
  const Kind& centre = kind(cell);
  Weighted result{centre.role == Role::free ? field[cell] : values[centre.source]};
  const auto* graded = std::get_if<Stencil<GradedCells>>(&body_->stencil());
  for (int axis = 0; axes == 0 && 1U << axis < count_; ++axis)
    result.weights[axis] =
        body_->piece_by(codes_[cell], result.temperature).conductivity(result.temperature) *
        (graded != nullptr ? centre.conductivity[axis] / graded->at(cells_[cell]).intervals[axis]->width
                           : centre.conductance);

  int ways = 0;
  for (int axis = 2; axis >= 0 && (ways == 0 || !is_convex_); --axis) {
    if (!has_axis(axes, axis) || !is_solid(cell ^ 1U << axis)) continue;
    const Weighted own = from(cell, axes ^ 1U << axis, field, values);
    const Weighted other = from(cell ^ 1U << axis, axes ^ 1U << axis, field, values);
    const double mean = blend(own.temperature, other.temperature,
                              other.weights[axis] / (own.weights[axis] + other.weights[axis]));
    result.temperature = blend(result.temperature, mean, 1.0 / ++ways);
    for (int along = 0; along < 3; ++along)
      result.weights[along] = (own.weights[along] + other.weights[along]) / 2;
  }
  if (ways > 0) return result;
  const auto is_given = [&](int axis) {
    return has_axis(axes, axis) && kind(cell ^ 1U << axis).resistance == 0;
  };
  const bool any_is_given = is_given(0) || is_given(1) || is_given(2);
  for (int axis = 0; axis < 3; ++axis) {
    if (!has_axis(axes, axis) || is_given(axis) != any_is_given) continue;
    const Weighted inside = from(cell, axes ^ 1U << axis, field, values);
    result = {blend(result.temperature, on_surface(cell, axis, inside.temperature, values), 1.0 / ++ways),
              inside.weights};
  }
  return result;
}

Probe::Probe(const Body& body, const CellMap& map, Cell cell, Position position)
    : cell_(cell), corner_(body, map, body.layout().index(cell), upper_axes(cell, position)) {
  for (int axis = 0; axis < body.layout().grid.dimensions(); ++axis)
    towards_[axis] = std::min(1.0, 2 * std::abs(position[axis] - (cell_[axis] + 0.5)));
}

double Probe::temperature(const double* field, const double* values) const {
  std::array<double, 8> points{};
  std::size_t count = cells().size();
  for (unsigned axes = 0; axes < count; ++axes) points[axes] = corner_.temperature(axes, field, values);
  for (int axis = 0; count > 1; ++axis) {
    count /= 2;
    for (std::size_t at = 0; at < count; ++at)
      points[at] = blend(points[2 * at], points[2 * at + 1], towards_[axis]);
  }
  return points[0];
}

std::vector<Probe> place_probes(const Body& body, std::span<const Position> positions) {
  const Layout& layout = body.layout();
  std::multimap<double, std::size_t> by_layer;
  for (std::size_t number = 0; number < positions.size(); ++number)
    by_layer.emplace(positions[number][layout.slab_axis()], number);
  std::map<std::size_t, Probe> placed;
  std::map<std::size_t, std::exception_ptr> mistakes;
  for (const auto& [layer, number] : by_layer) {
    const Position position = positions[number];
    const auto map = body.cells(cells_around(layout.grid, cell_at(layout.grid, position)));
    try {
      placed.try_emplace(number, body, *map, solid_cell_at(body, *map, position, number), position);
    } catch (const BadGeometry&) {
      mistakes.emplace(number, std::current_exception());
    }
  }
  if (!mistakes.empty()) std::rethrow_exception(mistakes.begin()->second);
  std::vector<Probe> probes;
  probes.reserve(placed.size());
  for (const auto& [number, probe] : placed) probes.push_back(probe);
  return probes;
}

}  // namespace gridkiln::conduction
