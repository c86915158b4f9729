#pragma once

// The finite volumes of a body whose properties depend on temperature, or whose surfaces radiate. Within a
// material the stencil acts on the potential. Any other face takes the temperature at which the heat on its
// two sides agrees, so every flow rises with the temperature that it comes from.
#include "kernels/conduction/law.hpp"
#include "kernels/conduction/stencil.hpp"

namespace gridkiln::conduction {

constexpr double kStefanBoltzmann = 5.670374419e-8;  // W/(m² K⁴)

/// The sources of a surface with convection or radiation follow each other in this order.
enum Exposure : std::uint8_t { kAmbient, kFilmCoefficient, kFlux, kEmission, kRadiantAmbient };

/// The heat that enters a cell through a face, and how it falls with the cell's potential and rises with the
/// neighbour's.
struct Crossing {
  double flow = 0;
  double own_slope = 0;
  double their_slope = 0;
};

struct Laws {
  const Law* by_kind = nullptr;
  const Piece* pieces = nullptr;
  double kelvins_at_zero = 0;
};

/// A solid cell at a temperature.
struct Centre {
  const Piece* pieces;
  Law law;
  double temperature;
  const Piece* piece;
  double potential;

  GK_PORTABLE Centre(const Piece* all, Law own, double at)
      : pieces(all),
        law(own),
        temperature(at),
        piece(own.piece_at(all, at)),
        potential(piece->potential(at)) {}

  [[nodiscard]] GK_PORTABLE const Piece* piece_at(double other) const {
    return piece->has(other) ? piece : law.piece_at(pieces, other);
  }
  [[nodiscard]] GK_PORTABLE double potential_at(double other) const {
    return piece_at(other)->potential(other);
  }
};

/// To a temperature in the same material.
GK_PORTABLE Crossing cross_within(const Centre& own, double link, double theirs) {
  return {link * (own.potential_at(theirs) - own.potential), link, link};
}

/// Into `first`. The conductances are those from each centre to the face.
GK_PORTABLE Crossing cross_interface(const Centre& first, double near, const Centre& second, double far) {
  const Piece* beyond = second.piece_at(first.temperature);
  BlendPair both{{first.piece, 0, near}, {beyond, 0, far}};
  const double face = temperature_after(both, first.temperature,
                                        far * (second.potential - beyond->potential(first.temperature)));
  const double inner = both.first.rate(face);
  const double outer = both.second.rate(face);
  // The poorer conductor has the larger difference, which rounding harms less.
  return {inner < outer ? near * (both.first.piece->potential(face) - first.potential)
                        : far * (second.potential - both.second.piece->potential(face)),
          near * (outer / (inner + outer)), far * (inner / (inner + outer))};
}

/// With its sign, so that radiation still rises with a temperature that has undershot absolute zero.
GK_PORTABLE double fourth_power(double kelvins) { return std::fabs(kelvins) * kelvins * kelvins * kelvins; }

/// By Newton's method for the surface's temperature, in which only the radiation is linearised. That is
/// convex, so after the first round the iterates fall to the root.
GK_PORTABLE Crossing cross_surface(const Centre& own, double near, double area, const double* given,
                                   double kelvins_at_zero) {
  constexpr int kMostRounds = 100;
  constexpr double kLastChange = 1e-8;  // the next would be its square
  const double h = area * given[kFilmCoefficient];
  const double emission = area * given[kEmission];
  const double steady_part = area * given[kFlux] + h * (given[kAmbient] - own.temperature);
  const double incoming = fourth_power(given[kRadiantAmbient] + kelvins_at_zero);
  double ceiling = larger(own.temperature, larger(given[kAmbient], given[kRadiantAmbient]));
  if (emission > 0 && given[kFlux] > 0)
    ceiling =
        larger(ceiling, std::sqrt(std::sqrt(incoming + given[kFlux] / given[kEmission])) - kelvins_at_zero);
  double guess = own.temperature;
  for (int round = 1;; ++round) {
    const double kelvins = guess + kelvins_at_zero;
    const double radiant = 4 * emission * (std::fabs(kelvins) * kelvins * kelvins);
    const double offered =
        steady_part + emission * (incoming - fourth_power(kelvins)) + radiant * (guess - own.temperature);
    const double outer = h + radiant;
    Blend both{own.piece, 0, near, outer};
    const double face = temperature_after(both, own.temperature, offered);
    if (emission > 0 && std::fabs(face - guess) > kLastChange * std::fabs(kelvins) && round < kMostRounds) {
      guess = smaller(face, ceiling);
      continue;
    }
    const double inner = near * both.piece->conductivity(face);
    return {inner < outer ? near * (both.piece->potential(face) - own.potential)
                          : offered - outer * (face - own.temperature),
            near * (outer / (inner + outer))};
  }
}

template <class Geometry>
struct NonlinearStencil {
  Stencil<Geometry> cells;
  Laws laws;

  [[nodiscard]] GK_PORTABLE Law law(int index) const { return laws.by_kind[kind_of(cells.codes[index])]; }
  [[nodiscard]] GK_PORTABLE Centre centre(int index, double temperature) const {
    return {laws.pieces, law(index), temperature};
  }
  [[nodiscard]] GK_PORTABLE int sides() const { return cells.geometry.is_volume() ? 6 : 4; }

  /// Into a solid cell. `theirs` counts only if the neighbour is free. Both cells of a face get the same
  /// bits.
  [[nodiscard]] GK_PORTABLE Crossing cross(int index, const Geometry& here, const Centre& own, int side,
                                           double theirs, const double* values) const {
    const int other = cells.beside(index, side);
    const Kind& cell = cells.kind(index);
    const Kind& beyond = cells.kind(other);
    if (beyond.role == Role::inflow) return {here.area(side) * beyond.share * values[beyond.source]};
    if (!beyond.is_solid() && beyond.resistance != 0) {
      return cross_surface(own, here.half_link(cell, side, false), here.area(side) * beyond.share,
                           values + beyond.source, laws.kelvins_at_zero);
    }
    if (beyond.role == Role::fixed) theirs = values[beyond.source];
    if (!beyond.is_solid() || law(other).first == own.law.first)
      return cross_within(own, here.link(cell, beyond, side), theirs);
    const Centre neighbour = centre(other, theirs);
    const double near = here.half_link(cell, side, false);
    const double far = here.half_link(beyond, side, true);
    const bool is_first = side % 2 != 0;
    const Crossing found = cross_interface(is_first ? own : neighbour, is_first ? near : far,
                                           is_first ? neighbour : own, is_first ? far : near);
    return is_first ? found : Crossing{-found.flow, found.their_slope, found.own_slope};
  }

  /// Calls `visit(side, neighbour, crossing)` for each face of a free cell, in order.
  template <class At, class Visit>
  GK_PORTABLE void for_each_face(int index, const Centre& own, const At& field, const double* values,
                                 Visit visit) const {
    const Geometry here = cells.at(index);
    const int kind = kind_of(cells.codes[index]);
    GK_KEEP_LOOP
    for (int side = 0; side < sides(); ++side) {
      const int other = cells.beside(index, side);
      const double theirs = field[other];
      // Most faces lead to the cell's own kind, which spares a GPU several loads in a row.
      visit(side, other,
            kind_of(cells.codes[other]) == kind
                ? cross_within(own, here.link(cells.kinds[kind], cells.kinds[kind], side), theirs)
                : cross(index, here, own, side, theirs, values));
    }
  }

  template <class At>
  [[nodiscard]] GK_PORTABLE double plain_flow(int index, const Centre& own, const At& field) const {
    Neighbours near = cells.around(index, field);
    GK_UNROLL
    for (int side = 0; side < kMostSides; ++side) {
      if (side < sides()) near.values[side] = own.potential_at(near.values[side]);
    }
    return cells.at(index).plain_flow(cells.kind(index), own.potential, near);
  }

  [[nodiscard]] GK_PORTABLE double power(int index, const double* values) const {
    return values[cells.kind(index).source] * cells.at(index).volume();
  }

  /// All that a free cell gains, but from beams.
  template <class At>
  [[nodiscard]] GK_PORTABLE double gain(int index, const Centre& own, const At& field,
                                        const double* values) const {
    if (is_plain(cells.codes[index])) return plain_flow(index, own, field) + power(index, values);
    double flow = 0;
    for_each_face(index, own, field, values,
                  [&](int /*side*/, int /*other*/, const Crossing& crossing) { flow += crossing.flow; });
    return flow + power(index, values);
  }

  /// `own` is the field's value at the contact's cell.
  [[nodiscard]] GK_PORTABLE double contact_flow(Contact contact, double own, const double* values) const {
    const Kind& cell = cells.kind(contact.cell);
    const Centre inside = centre(contact.cell, cell.role == Role::free ? own : values[cell.source]);
    return cross(contact.cell, cells.at(contact.cell), inside, contact.side, 0, values).flow;
  }
};

}  // namespace gridkiln::conduction
