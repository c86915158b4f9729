#pragma once

// Properties that depend on temperature, as multiples of a Material's own. Both are linear within each piece
// of the scale, so their integrals are quadratic: Kirchhoff's potential, whose differences drive the heat,
// and the enthalpy. Those are in kelvins, and are 0 at a temperature of 0.
#include <cmath>
#include <optional>
#include <vector>

#include "kernels/conduction/curve.hpp"
#include "kernels/math/refined.hpp"

namespace gridkiln::conduction {

/// A property and its integral, by the distance from a piece's base.
struct Quadratic {
  double integral = 0;
  double value = 1;
  double half_slope = 0;

  [[nodiscard]] GK_PORTABLE double value_at(double distance) const {
    return value + half_slope * (distance + distance);
  }
  [[nodiscard]] GK_PORTABLE double integral_at(double distance) const {
    return integral + (value + half_slope * distance) * distance;
  }
};

struct Piece {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double base = 0;  // its temperature nearest to 0, so that no integral is a difference of larger numbers
  Quadratic conducted = {};
  Quadratic stored = {};

  [[nodiscard]] GK_PORTABLE bool has(double temperature) const {
    return (temperature >= low) & (temperature < high);  // NOLINT(readability-implicit-bool-conversion)
  }
  [[nodiscard]] GK_PORTABLE double conductivity(double at) const { return conducted.value_at(at - base); }
  [[nodiscard]] GK_PORTABLE double potential(double at) const { return conducted.integral_at(at - base); }
  [[nodiscard]] GK_PORTABLE double capacity(double at) const { return stored.value_at(at - base); }
  [[nodiscard]] GK_PORTABLE double enthalpy(double at) const { return stored.integral_at(at - base); }
};

/// One material's pieces, in a list of all.
struct Law {
  int first = 0;
  int count = 1;

  [[nodiscard]] GK_PORTABLE const Piece* piece_at(const Piece* pieces, double temperature) const {
    const Piece* piece = pieces + first;
    for (int left = count; left > 1; left -= left / 2) {
      if (temperature >= piece[left / 2].low) piece += left / 2;
    }
    return piece;
  }
};

/// The distance over which a quantity with this positive rate, and half this slope of it, gains `amount`. NaN
/// if it never does.
GK_PORTABLE double distance_for(double amount, double rate, double half_slope) {
  if (amount == 0) return 0;  // a GPU divides 0 by its slow path
  return (amount + amount) / (rate + std::sqrt(rate * rate + 4 * half_slope * amount));
}

/// The same, unless it clears `is_sure`. On a GPU this is the quicker for several cells at once.
GK_PORTABLE double distance_for(double amount, double rate, double half_slope,
                                [[maybe_unused]] bool& is_sure) {
#ifdef __CUDA_ARCH__
  const double root = refined::root(rate * rate + 4 * half_slope * amount, is_sure);
  return refined::quotient(amount + amount, rate + root, is_sure);
#else
  return distance_for(amount, rate, half_slope);
#endif
}

/// A weighted sum of a material's enthalpy, its potential and the temperature.
struct Blend {
  const Piece* piece;
  double of_enthalpy = 0;
  double of_potential = 0;
  double of_temperature = 0;

  [[nodiscard]] GK_PORTABLE double low() const { return piece->low; }
  [[nodiscard]] GK_PORTABLE double high() const { return piece->high; }
  [[nodiscard]] GK_PORTABLE double rate(double at) const {
    return of_enthalpy * piece->capacity(at) + of_potential * piece->conductivity(at) + of_temperature;
  }
  [[nodiscard]] GK_PORTABLE double half_slope() const {
    return of_enthalpy * piece->stored.half_slope + of_potential * piece->conducted.half_slope;
  }
  GK_PORTABLE void pass(double end, bool is_upward) {
    if (end == (is_upward ? high() : low())) piece += is_upward ? 1 : -1;
  }
};

/// The sum of two materials' blends.
struct BlendPair {
  Blend first;
  Blend second;

  [[nodiscard]] GK_PORTABLE double low() const { return larger(first.low(), second.low()); }
  [[nodiscard]] GK_PORTABLE double high() const { return smaller(first.high(), second.high()); }
  [[nodiscard]] GK_PORTABLE double rate(double at) const { return first.rate(at) + second.rate(at); }
  [[nodiscard]] GK_PORTABLE double half_slope() const { return first.half_slope() + second.half_slope(); }
  GK_PORTABLE void pass(double end, bool is_upward) {
    first.pass(end, is_upward);
    second.pass(end, is_upward);
  }
};

/// The temperature at which a blend has `amount` more than at `from`. Its pieces must be those of `from`, and
/// become those of the result.
template <class Quantity>
GK_PORTABLE double temperature_after(Quantity& quantity, double from, double amount) {
  for (const bool is_upward = amount > 0;;) {
    const double rate = quantity.rate(from);
    const double to = from + distance_for(amount, rate, quantity.half_slope());
    const double end = is_upward ? quantity.high() : quantity.low();
    if ((to >= quantity.low() && to <= quantity.high()) || std::fabs(end) == HUGE_VAL) return to;
    amount -= (end - from) * (rate + quantity.half_slope() * (end - from));
    if (is_upward ? amount <= 0 : amount >= 0) return end;
    quantity.pass(end, is_upward);
    from = end;
  }
}

struct Melting {
  double from = 0;
  double to = 0;
  double latent_heat = 0;  // J/kg
};

/// What a material's tables come to.
struct Variation {
  /// The curves are over temperature, with positive values: W/(m K) and J/(kg K).
  Variation(const Curve& conductivities, const Curve& heat_capacities, std::optional<Melting> melting);

  // The pieces' units: a middling conductivity, and the least heat capacity.
  double conductivity = 1;
  double heat_capacity = 1;

  double highest_conductivity = 1;  // in that unit; the lowest is its inverse
  std::vector<Piece> pieces;
};

}  // namespace gridkiln::conduction
