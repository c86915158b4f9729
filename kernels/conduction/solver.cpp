#include "kernels/conduction/solver.hpp"

#include <cmath>
#include <sstream>

namespace gridkiln::conduction {
namespace {

/// Errors of this share of the temperatures are put down to rounding.
constexpr double kRounding = 0x1p-50;

/// The share of the heat moved that a solve may lose. A small residual does not ensure it where good
/// conductors touch given temperatures and an insulator limits the flow.
constexpr double kImbalance = 1e-8;
constexpr int kMostBalancingRuns = 3;
constexpr double kGainOfAFurtherRun = 1e-3;

/// Flows of a size beyond these are scaled by a power of two, or their squares could leave a double's range.
constexpr double kSmallestPlainSize = 0x1p-200;
constexpr double kLargestPlainSize = 0x1p200;

/// A plate that cools to 0 gets here at last, and subnormal numbers have too few digits to go on.
constexpr double kNegligibleSize = 0x1p-900;

struct Level {
  double value;
  GK_PORTABLE double operator[](int /*index*/) const { return value; }
};

/// Also stores the residual.
struct MisfitTerm {
  CellMatrix matrix;
  Equations equations;
  View<double> field;
  double unit;
  double* residual;

  template <class At>
  [[nodiscard]] GK_PORTABLE double gain(int index, const At& at) const {
    const Stencil& stencil = matrix.stencil;
    return stencil.gain(index, stencil.codes[index], at[index], stencil.around(index, at), equations.values);
  }

  GK_PORTABLE Sums<7> operator()(int index) const {
    if (!matrix.has(index)) return {};
    const double own = field[index];
    const double anchor = equations.shift != 0 ? equations.anchor[index] : 0;
    const double start = equations.shift != 0 ? equations.start[index] : own;
    const double misfit = unit * (gain(index, field) - matrix.storage(index) * (own - anchor));
    residual[index] = misfit;
    const double right_side = unit * (gain(index, Level{0}) + matrix.storage(index) * anchor);
    const double scale = unit * (matrix.diagonal(index) * own);
    // Over a long step, the flows at a trapezoid's two ends can be vast and cancel.
    const double exchanged =
        smaller(std::fabs(gain(index, Level{own})), std::fabs(gain(index, Level{(own + start) / 2})));
    const double moved = unit * (exchanged + matrix.storage(index) * std::fabs(own - start));
    const double tied = unit * std::fabs(matrix.times(index, own, Level{own}));
    return {{misfit * misfit, right_side * right_side, scale * scale, misfit, moved, tied,
             std::fabs(right_side) + std::fabs(scale)}};
  }
};

struct Product {
  View<double> first;
  View<double> second;
  GK_PORTABLE double operator()(int index) const { return first[index] * second[index]; }
};

struct Turn {
  View<double> correction;
  double kept;
  View<double> direction;
  GK_PORTABLE void operator()(int index) const {
    direction.data[index] = correction[index] + kept * direction[index];
  }
};

/// Also stores the matrix times the direction.
struct Curvature {
  CellMatrix matrix;
  View<double> direction;
  double* image;
  GK_PORTABLE double operator()(int index) const {
    if (!matrix.has(index)) return 0;
    const double own = direction[index];
    const double lost = matrix.times(index, own, direction);
    image[index] = lost;
    return own * lost;
  }
};

/// Gives the squares of the new residual.
struct Move {
  double distance;
  double unscaled_distance;
  View<double> direction;
  View<double> image;
  View<double> field;
  View<double> residual;
  GK_PORTABLE double operator()(int index) const {
    const double moved = field[index] + unscaled_distance * direction[index];
    const double left = residual[index] - distance * image[index];
    field.data[index] = moved;
    residual.data[index] = left;
    return left * left;
  }
};

std::string two_digits(double value) {
  std::ostringstream text;
  text.precision(2);
  text << value;
  return text.str();
}

}  // namespace

struct Solver::Misfit {
  double norm;
  double right_side;
  double rounding;  // the norm that rounding the field may leave
  bool is_balanced;
  double size;  // of the equations' terms, without squaring
};

Solver::Solver(const ResidentBody& resident, SolverLimits limits)
    : resident_(resident),
      limits_(limits),
      multigrid_(resident),
      direction_(resident.queue, resident.cells()) {}

Solver::Misfit Solver::measure(const Equations& equations, double unit) {
  const MisfitTerm term{{resident_.stencil(), equations.shift},
                        equations,
                        resident_.field.view(),
                        unit,
                        multigrid_.residual().data};
  const auto [squares, right_side, scale, lost, moved, tied, size] =
      sums_(resident_.queue, resident_.cells(), term).values;
  if (!std::isfinite(size + lost))
    throw SolveFailed("the heat flows are not finite: their sums overflow; check the job's units");
  return {std::sqrt(squares), std::sqrt(right_side), kRounding * std::sqrt(scale),
          std::abs(lost) <= kImbalance * moved + kRounding * tied, size};
}

bool Solver::solve(const Equations& equations, Tallies& tallies, const std::function<bool()>& is_stopped) {
  multigrid_.set_shift(equations.shift);
  double unit = 1;
  Misfit misfit = measure(equations, unit);
  if (misfit.size < kNegligibleSize) return true;
  if (misfit.size < kSmallestPlainSize || misfit.size > kLargestPlainSize) {
    unit = std::ldexp(1.0, -std::ilogb(misfit.size));
    misfit = measure(equations, unit);
  }
  const double right_side = misfit.right_side > 0 ? misfit.right_side : misfit.norm;
  const double reference = std::min(misfit.norm, right_side);
  double target = limits_.tolerance * reference;
  std::int64_t iterations = 0;
  for (int balancing_runs = 0; misfit.norm > 0; target = kGainOfAFurtherRun * misfit.norm) {
    const std::int64_t before = iterations;
    if (!iterate(equations.shift, unit, target, iterations, is_stopped)) return false;
    misfit = measure(equations, unit);
    const bool is_small = misfit.norm <= std::max(limits_.tolerance * reference, misfit.rounding);
    const bool is_stuck = iterations == limits_.iterations || iterations == before;
    if (is_small && (misfit.is_balanced || is_stuck || balancing_runs++ == kMostBalancingRuns)) break;
    if (!is_stuck) continue;
    throw SolveFailed("the solver did not converge: after " + std::to_string(iterations) +
                      " iterations the residual is " + two_digits(misfit.norm / reference) +
                      ", and solver.tolerance is " + two_digits(limits_.tolerance));
  }
  tallies.iterations += iterations;
  if (misfit.norm > 0) tallies.residual = std::max(tallies.residual, misfit.norm / right_side);
  return true;
}

bool Solver::iterate(double shift, double unit, double target, std::int64_t& iterations,
                     const std::function<bool()>& is_stopped) {
  const Queue& queue = resident_.queue;
  const int cells = resident_.cells();
  const View<double> residual = multigrid_.residual();
  const View<double> image = multigrid_.scratch();
  const View<double> direction = direction_.view();
  for (double last_product = 0; iterations < limits_.iterations;) {
    if (is_stopped && is_stopped()) return false;
    multigrid_.apply();
    const double product = sum_(queue, cells, Product{residual, multigrid_.correction()});
    queue.for_each(cells,
                   Turn{multigrid_.correction(), last_product > 0 ? product / last_product : 0, direction});
    last_product = product;
    const double distance =
        product / sum_(queue, cells, Curvature{{resident_.stencil(), shift}, direction, image.data});
    if (!std::isfinite(distance) || distance <= 0) break;
    ++iterations;
    const Move move{distance, distance / unit, direction, image, resident_.field.view(), residual};
    if (std::sqrt(sum_(queue, cells, move)) <= target) break;
  }
  return true;
}

}  // namespace gridkiln::conduction
