#include "kernels/conduction/solver.hpp"

#include <cmath>

#include "kernels/conduction/plain_runs.hpp"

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

/// A body that cools to 0 gets here at last, and subnormal numbers have too few digits to go on.
constexpr double kNegligibleSize = 0x1p-900;

struct Level {
  double value;
  GK_PORTABLE double operator[](int /*index*/) const { return value; }
};

/// r = b - A x, and the terms of the sums that make a Residual.
template <class Matrix>
struct ResidualTerms {
  Matrix matrix;
  Equations equations;
  View field;
  double unit;
  double* residual;

  template <class At>
  [[nodiscard]] GK_PORTABLE double gain(int index, const At& at) const {
    return matrix.stencil.gain(index, at[index], at, equations.values);
  }

  GK_PORTABLE Sums<7> operator()(int index) const {
    if (!matrix.has(index)) return {};
    const double own = field[index];
    const double anchor = equations.shift != 0 ? equations.anchor[index] : 0;
    const double start = equations.shift != 0 ? equations.start[index] : own;
    const double r = unit * (gain(index, field) - matrix.storage(index) * (own - anchor));
    residual[index] = r;
    const double right_side = unit * (gain(index, Level{0}) + matrix.storage(index) * anchor);
    const double scale = unit * (matrix.diagonal(index) * own);
    // Over a long step, the flows at a trapezoid's two ends can be vast and cancel.
    const double exchanged =
        smaller(std::fabs(gain(index, Level{own})), std::fabs(gain(index, Level{(own + start) / 2})));
    const double moved = unit * (exchanged + matrix.storage(index) * std::fabs(own - start));
    const double tied = unit * std::fabs(matrix.times(index, own, Level{own}));
    return {{r * r, right_side * right_side, scale * scale, r, moved, tied,
             std::fabs(right_side) + std::fabs(scale)}};
  }
  void for_each_run(int begin, int end, auto visit) const {
    split_into_runs(matrix, begin, end, [&]<class Own>(const Own& own, int first, int last) {
      visit(ResidualTerms<Own>{own, equations, field, unit, residual}, first, last);
    });
  }
};

struct DotProduct {
  View first;
  View second;
  GK_PORTABLE double operator()(int index) const { return first[index] * second[index]; }
};

using Scalars = Solver::Scalars;

/// beta = rho / the last rho
struct TakeRho {
  Scalars* scalars;
  GK_PORTABLE void operator()(double rho) const {
    scalars->beta = scalars->rho > 0 ? rho / scalars->rho : 0;
    scalars->rho = rho;
  }
};

/// alpha = rho / (p . q)
struct TakeCurvature {
  Scalars* scalars;
  GK_PORTABLE void operator()(double curvature) const {
    scalars->alpha = scalars->rho / curvature;
    scalars->unscaled_alpha = scalars->alpha / scalars->unit;
    const bool is_usable = scalars->alpha > 0 && scalars->alpha < HUGE_VAL;
    if (!is_usable) scalars->has_ended = true;
  }
};

/// |r| <= target
struct TakeSquares {
  Scalars* scalars;
  GK_PORTABLE void operator()(double squares) const {
    if (!scalars->has_ended)
      scalars->has_ended = --scalars->iterations_left == 0 || std::sqrt(squares) <= scalars->target;
  }
};

/// Gives an update the scalars of the moment, and skips it once the run has ended.
template <class Update>
struct WhileRunning {
  Update update;
  const Scalars* scalars;
  GK_PORTABLE auto operator()(int index) const {
    return scalars->has_ended ? decltype(update(index))() : update.with(*scalars)(index);
  }
  void for_each_run(int begin, int end, auto visit) const {
    if (!scalars->has_ended) visit(update.with(*scalars), begin, end);
  }
};

/// p = z + beta p
struct UpdateDirection {
  View z;
  View p;
  double beta = 0;
  [[nodiscard]] GK_PORTABLE UpdateDirection with(const Scalars& now) const { return {z, p, now.beta}; }
  GK_PORTABLE void operator()(int index) const { p.data[index] = z[index] + beta * p[index]; }
};

/// q = A p, and the terms of p . q
template <class Matrix>
struct ApplyMatrix {
  Matrix matrix;
  View p;
  double* q;
  GK_PORTABLE double operator()(int index) const {
    if (!matrix.has(index)) return 0;
    const double own = p[index];
    const double product = matrix.times(index, own, p);
    q[index] = product;
    return own * product;
  }
  void for_each_run(int begin, int end, auto visit) const {
    split_into_runs(matrix, begin, end, [&]<class Own>(const Own& own, int first, int last) {
      visit(ApplyMatrix<Own>{own, p, q}, first, last);
    });
  }
};

/// x += alpha p, r -= alpha q, and the terms of r . r. All but x are scaled.
struct UpdateSolution {
  View p;
  View q;
  View x;
  View r;
  double alpha = 0;
  double unscaled_alpha = 0;
  [[nodiscard]] GK_PORTABLE UpdateSolution with(const Scalars& now) const {
    return {p, q, x, r, now.alpha, now.unscaled_alpha};
  }
  GK_PORTABLE double operator()(int index) const {
    const double new_x = x[index] + unscaled_alpha * p[index];
    const double new_r = r[index] - alpha * q[index];
    x.data[index] = new_x;
    r.data[index] = new_r;
    return new_r * new_r;
  }
};

}  // namespace

struct Solver::Residual {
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
      direction_(resident.stream, resident.cells()),
      scalars_(resident.stream, 1),
      sum_(resident.stream, resident.cells()) {}

Solver::Residual Solver::measure(const Equations& equations, double unit) {
  const auto add_up = [&]<class Operator>(const Operator& stencil) {
    return sums_(
        resident_.stream, resident_.cells(),
        ResidualTerms<CellMatrix<Operator>>{
            {stencil, equations.shift}, equations, resident_.field.view(), unit, multigrid_.residual().data});
  };
  const auto [squares, right_side, scale, lost, moved, tied, size] = resident_.with_stencil(add_up).values;
  if (!std::isfinite(size + lost)) throw FlowsNotFinite();
  return {std::sqrt(squares), std::sqrt(right_side), kRounding * std::sqrt(scale),
          std::abs(lost) <= kImbalance * moved + kRounding * tied, size};
}

bool Solver::solve(const Equations& equations, Totals& totals, const std::function<bool()>& is_stopped) {
  if (multigrid_.set_shift(equations.shift)) replay_.forget();
  double unit = 1;
  Residual residual = measure(equations, unit);
  if (residual.size < kNegligibleSize) return true;
  if (residual.size < kSmallestPlainSize || residual.size > kLargestPlainSize) {
    unit = std::ldexp(1.0, -std::ilogb(residual.size));
    residual = measure(equations, unit);
  }
  const double right_side = residual.right_side > 0 ? residual.right_side : residual.norm;
  const double reference = std::min(residual.norm, right_side);
  double target = limits_.tolerance * reference;
  std::int64_t iterations = 0;
  for (int balancing_runs = 0; residual.norm > 0; target = kGainOfAFurtherRun * residual.norm) {
    const std::int64_t before = iterations;
    if (!iterate(equations.shift, unit, target, iterations, is_stopped)) return false;
    residual = measure(equations, unit);
    const bool is_small = residual.norm <= std::max(limits_.tolerance * reference, residual.rounding);
    const bool is_stuck = iterations == limits_.iterations || iterations == before;
    if (is_small && (residual.is_balanced || is_stuck || balancing_runs++ == kMostBalancingRuns)) break;
    if (!is_stuck) continue;
    throw SolveFailed("the solver did not converge: after " + std::to_string(iterations) +
                      " iterations the residual is " + two_digits(residual.norm / reference) +
                      ", and solver.tolerance is " + two_digits(limits_.tolerance));
  }
  totals.iterations += iterations;
  if (residual.norm > 0) totals.residual = std::max(totals.residual, residual.norm / right_side);
  return true;
}

void Solver::queue_iteration(double shift) {
  const View x = resident_.field.view();
  const View r = multigrid_.residual();
  const View z = multigrid_.correction();
  const View q = multigrid_.scratch();
  const View p = direction_.view();
  Scalars* const scalars = scalars_.data();
  replay_.run(resident_.stream, [&] {
    multigrid_.apply();                        // z = M^-1 r
    sum_(DotProduct{r, z}, TakeRho{scalars});  // rho = r . z
    for_each(resident_.stream, resident_.cells(), WhileRunning<UpdateDirection>{{z, p}, scalars});
    resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
      sum_(ApplyMatrix<CellMatrix<Operator>>{{stencil, shift}, p, q.data}, TakeCurvature{scalars});
    });
    sum_(WhileRunning<UpdateSolution>{{p, q, x, r}, scalars}, TakeSquares{scalars});
  });
}

bool Solver::iterate(double shift, double unit, double target, std::int64_t& iterations,
                     const std::function<bool()>& is_stopped) {
  // For a small body on a GPU, waiting for an iteration takes about as long as one too many.
  constexpr int kMostCellsToRunAhead = 1 << 18;
  const bool runs_ahead = resident_.stream.is_gpu() && resident_.cells() <= kMostCellsToRunAhead;
  const std::int64_t allowed = limits_.iterations - iterations;
  Scalars now{.unit = unit, .target = target, .iterations_left = allowed, .has_ended = allowed <= 0};
  for_each(resident_.stream, 1, Fill<Scalars>{scalars_.data(), now});
  for (std::int64_t queued = runs_ahead ? std::ranges::min(last_runs_) : 1; !now.has_ended; queued = 1) {
    if (is_stopped && is_stopped()) return false;
    while (queued-- > 0) queue_iteration(shift);
    now = scalars_.read(1)[0];
  }
  iterations += allowed - now.iterations_left;
  last_runs_ = {last_runs_[1], std::max<std::int64_t>(1, allowed - now.iterations_left)};
  return true;
}

}  // namespace gridkiln::conduction
