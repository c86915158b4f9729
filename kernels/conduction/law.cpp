#include "kernels/conduction/law.hpp"

#include <algorithm>

namespace gridkiln::conduction {
namespace {

Quadratic stretch_of(const Curve& curve, const Piece& piece, double more, double unit) {
  const double half_slope = (curve.at(piece.high) - curve.at(piece.low)) / (2 * (piece.high - piece.low));
  return {0, (curve.at(piece.base) + more) / unit, half_slope / unit};
}

void continue_integrals(const Piece& from, Piece& to) {
  to.conducted.integral = from.potential(to.base);
  to.stored.integral = from.enthalpy(to.base);
}

}  // namespace

Variation::Variation(const Curve& conductivities, const Curve& heat_capacities,
                     std::optional<Melting> melting) {
  const auto [least, most] = conductivities.range();
  conductivity = least == most ? least : std::sqrt(least) * std::sqrt(most);
  highest_conductivity = most / conductivity;
  heat_capacity = heat_capacities.range()[0];

  std::vector<double> ends{-HUGE_VAL, HUGE_VAL};
  if (melting) ends.insert(ends.end(), {melting->from, melting->to});
  for (const Curve* curve : {&conductivities, &heat_capacities}) {
    for (const Curve::Point& point : curve->points()) {
      if (curve->points().size() > 1) ends.push_back(point[0]);
    }
  }
  std::ranges::sort(ends);
  ends.erase(std::ranges::unique(ends).begin(), ends.end());
  for (std::size_t end = 1; end < ends.size(); ++end) {
    Piece piece{ends[end - 1], ends[end], std::clamp(0.0, ends[end - 1], ends[end])};
    const bool melts = melting && piece.low >= melting->from && piece.high <= melting->to;
    piece.conducted = stretch_of(conductivities, piece, 0, conductivity);
    piece.stored =
        stretch_of(heat_capacities, piece, melts ? melting->latent_heat / (melting->to - melting->from) : 0,
                   heat_capacity);
    pieces.push_back(piece);
  }
  const auto zero = std::ranges::find_if(pieces, [](const Piece& piece) { return piece.has(0); });
  for (auto piece = zero; piece + 1 != pieces.end(); ++piece) continue_integrals(*piece, piece[1]);
  for (auto piece = zero; piece != pieces.begin(); --piece) continue_integrals(*piece, piece[-1]);
}

}  // namespace gridkiln::conduction
