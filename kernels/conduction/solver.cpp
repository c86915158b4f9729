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

struct Level {
  double value;
  GK_PORTABLE double operator[](int /*index*/) const { return value; }
};

/// Also stores the residual.
struct MisfitTerm {
  CellMatrix matrix;
  Equations equations;
  View<double> field;
  double* residual;

  template <class At>
  [[nodiscard]] GK_PORTABLE double gain(int index, const At& at) const {
    const Stencil& stencil = matrix.stencil;
    return stencil.gain(index, stencil.codes[index], at[index], stencil.around(index, at), equations.values);
  }

  GK_PORTABLE Sums<6> operator()(int index) const {
    if (!matrix.has(index)) return {};
    const double own = field[index];
    const double anchor = equations.shift != 0 ? equations.anchor[index] : 0;
    const double stored = matrix.storage(index) * (own - anchor);
    const double misfit = gain(index, field) - stored;
    residual[index] = misfit;
    const double right_side = gain(index, Level{0}) + matrix.storage(index) * anchor;
    const double scale = matrix.diagonal(index) * own;
    return {{misfit * misfit, right_side * right_side, scale * scale, misfit,
             std::fabs(gain(index, Level{own})) + std::fabs(stored),
             std::fabs(matrix.times(index, own, Level{own}))}};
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
  View<double> direction;
  View<double> image;
  View<double> field;
  View<double> residual;
  GK_PORTABLE double operator()(int index) const {
    const double moved = field[index] + distance * direction[index];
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
};

Solver::Solver(const ResidentBody& resident, SolverLimits limits)
    : resident_(resident),
      limits_(limits),
      multigrid_(resident),
      direction_(resident.queue, resident.cells()) {}

Solver::Misfit Solver::measure(const Equations& equations) {
  const MisfitTerm term{
      {resident_.stencil(), equations.shift}, equations, resident_.field.view(), multigrid_.residual().data};
  const auto [squares, right_side, scale, lost, moved, tied] =
      sums_(resident_.queue, resident_.cells(), term).values;
  if (!std::isfinite(squares + right_side + scale))
    throw SolveFailed("the heat flows are not finite: their sums overflow; check the job's units");
  return {std::sqrt(squares), std::sqrt(right_side), kRounding * std::sqrt(scale),
          std::abs(lost) <= kImbalance * moved + kRounding * tied};
}

bool Solver::solve(const Equations& equations, Tallies& tallies, const std::function<bool()>& is_stopped) {
  multigrid_.set_shift(equations.shift);
  Misfit misfit = measure(equations);
  const double right_side = misfit.right_side > 0 ? misfit.right_side : misfit.norm;
  const double reference = std::min(misfit.norm, right_side);
  double target = limits_.tolerance * reference;
  std::int64_t iterations = 0;
  for (int balancing_runs = 0; misfit.norm > 0; target = kGainOfAFurtherRun * misfit.norm) {
    const std::int64_t before = iterations;
    if (!iterate(equations.shift, target, iterations, is_stopped)) return false;
    misfit = measure(equations);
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

bool Solver::iterate(double shift, double target, std::int64_t& iterations,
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
    if (std::sqrt(sum_(queue, cells, Move{distance, direction, image, resident_.field.view(), residual})) <=
        target)
      break;
  }
  return true;
}

}  // namespace gridkiln::conduction
