#include "kernels/conduction/probe.hpp"

#include <algorithm>
#include <cmath>

namespace gridkiln::conduction {
namespace {

/// Exact at both ends, and for equal values.
double blend(double from, double to, double share) { return share == 1 ? to : from + (to - from) * share; }

struct Weighted {
  double temperature;
  double weight;
};

Weighted mean(Weighted a, Weighted b) {
  const double weight = a.weight + b.weight;
  return {blend(a.temperature, b.temperature, b.weight / weight), weight};
}

bool is_given_temperature(const Kind& edge) { return edge.resistance == 0; }

/// Half a cell from a point at `inside`, on an edge.
double on_surface(const Kind& cell, double inside, const Kind& edge, const double* values) {
  if (is_given_temperature(edge)) return values[edge.source];
  return inside + contact_flow(cell, inside, edge, values[edge.source]) * cell.resistance;
}

}  // namespace

Probe::Probe(const Body& body, Position position) {
  const Layout& layout = body.layout();
  const auto locate = [](double at, int side, double& towards) {
    const int cell = std::clamp(static_cast<int>(at), 0, side - 1);
    towards = std::min(1.0, 2 * std::abs(at - (cell + 0.5)));
    return std::pair{cell, at < cell + 0.5 ? cell - 1 : cell + 1};
  };
  const auto [x, other_x] = locate(position.x, layout.grid.width, towards_x_);
  const auto [y, other_y] = locate(position.y, layout.grid.height, towards_y_);
  x_is_edge_ = other_x < 0 || other_x == layout.grid.width;
  y_is_edge_ = other_y < 0 || other_y == layout.grid.height;
  cells_ = {layout.index(x, y), layout.index(other_x, y), layout.index(x, other_y),
            layout.index(other_x, other_y)};
  for (std::size_t at = 0; at < cells_.size(); ++at) kinds_[at] = body.stencil().kind(cells_[at]);
}

double Probe::temperature(const double* field, const double* values) const {
  constexpr int kOwn = 0;
  constexpr int kAcrossX = 1;
  constexpr int kAcrossY = 2;
  constexpr int kDiagonal = 3;
  const auto cell = [&](int at) {
    return Weighted{kinds_[at].role == Role::free ? field[at] : values[kinds_[at].source],
                    kinds_[at].conductance};
  };
  const auto face = [&](int at, int beyond, bool is_edge) {
    if (!is_edge) return mean(cell(at), cell(beyond));
    return Weighted{on_surface(kinds_[at], cell(at).temperature, kinds_[beyond], values), cell(at).weight};
  };
  const Weighted x_face = face(kOwn, kAcrossX, x_is_edge_);
  const Weighted y_face = face(kOwn, kAcrossY, y_is_edge_);

  double corner = 0;
  if (!y_is_edge_) {
    corner = mean(x_face, face(kAcrossY, kDiagonal, x_is_edge_)).temperature;
  } else if (!x_is_edge_) {
    corner = mean(y_face, face(kAcrossX, kDiagonal, true)).temperature;
  } else {
    // Each edge's condition carries the other's surface on to the corner. A given temperature prevails.
    const bool x_prevails = is_given_temperature(kinds_[kAcrossX]);
    const bool y_prevails = is_given_temperature(kinds_[kAcrossY]);
    corner = blend(on_surface(kinds_[kOwn], y_face.temperature, kinds_[kAcrossX], values),
                   on_surface(kinds_[kOwn], x_face.temperature, kinds_[kAcrossY], values),
                   x_prevails == y_prevails ? 0.5 : static_cast<double>(y_prevails));
  }
  return blend(blend(cell(kOwn).temperature, x_face.temperature, towards_x_),
               blend(y_face.temperature, corner, towards_x_), towards_y_);
}

double Probe::temperature_in(const Layout& layout, const double* grid, const double* values) const {
  std::array<double, 4> field{};
  for (std::size_t at = 0; at < cells_.size(); ++at) {
    if (kinds_[at].role == Role::free) field[at] = grid[layout.place_in_grid(cells_[at])];
  }
  return temperature(field.data(), values);
}

}  // namespace gridkiln::conduction
