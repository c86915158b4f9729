#include "kernels/conduction/newton.hpp"

#include <algorithm>
#include <cmath>

namespace gridkiln::conduction {
namespace {

/// Errors of this share of the equations' terms are put down to rounding.
constexpr double kTermRounding = 0x1p-50;

/// The share of the heat moved that a solve may lose, and the iterations that it may spend on that alone.
constexpr double kLostShare = 1e-9;
constexpr int kMostBalancingIterations = 4;

/// The multigrid is set up again once a cell's diagonal is off by this factor.
constexpr double kStaleDiagonal = 1.5;

/// Bounds on what one linear solve gains, and on its length.
constexpr double kRoughestGain = 0.02;
constexpr double kFinestGain = 1e-6;
constexpr int kMostCyclesInACorrection = 60;

constexpr double kLeastDamping = 1.0 / 64;

/// The residual and the diagonal, and the terms of the sums that make a Residual.
template <class Geometry>
struct BalanceTerms {
  NonlinearStencil<Geometry> stencil;
  Balance balance;
  View field;
  View storage;
  double* residual;
  double* diagonal;

  GK_PORTABLE Sums<8> operator()(int index) const {
    const Stencil<Geometry>& cells = stencil.cells;
    if (!cells.is_free(index)) return {};
    const Centre own = stencil.centre(index, field[index]);
    double inner = 0;      // from free cells
    double exchanged = 0;  // from anything else
    double stiffness = 0;
    double tied = 0;  // the part of that which leads to given temperatures
    double exposed = 0;
    if (is_plain(cells.codes[index])) {
      inner = stencil.plain_flow(index, own, field);
      stiffness = cells.at(index).plain_flow(cells.kind(index), 0, {{1, 1, 1, 1, 1, 1}});
    } else {
      stencil.for_each_face(index, own, field, balance.values, [&](int /*side*/, int other, Crossing face) {
        const Kind& beyond = cells.kind(other);
        (beyond.role == Role::free ? inner : exchanged) += face.flow;
        stiffness += face.own_slope;
        tied += beyond.role == Role::free ? 0 : face.own_slope;
        exposed += !beyond.is_solid() && beyond.resistance != 0 ? face.own_slope : 0;
      });
    }
    exchanged += stencil.power(index, balance.values);
    const double rate = balance.shift * cells.capacity(index);
    const double held = rate * own.piece->enthalpy(own.temperature);
    const double supplied = balance.given[index] - held;
    const double r = (inner + exchanged) + supplied;
    const double conductivity = own.piece->conductivity(own.temperature);
    const double storing = rate * own.piece->capacity(own.temperature) / conductivity;
    const double before = storage[index];
    const double now = storing + exposed;
    residual[index] = r;
    diagonal[index] = now;

    const double level = larger(std::fabs(own.potential), conductivity * std::fabs(own.temperature));
    const double moved = std::fabs(exchanged) + std::fabs(supplied);
    const double outer = moved + larger(std::fabs(held), storing * level) + tied * level +
                         exposed * conductivity * stencil.laws.kelvins_at_zero;
    const double all = outer + (stiffness - tied) * level;
    const bool is_stale = larger(before, now) > kStaleDiagonal * smaller(before, now);
    return {
        {r * r, outer * outer, all * all, r, moved, outer, before != now ? 1.0 : 0.0, is_stale ? 1.0 : 0.0}};
  }
};

/// The heat that each free cell loses more if the potentials rise by `change`.
template <class Geometry>
struct ApplyJacobian {
  NonlinearStencil<Geometry> stencil;
  const double* values;
  View field;
  View diagonal;
  View change;
  double* product;

  GK_PORTABLE void operator()(int index) const {
    const Stencil<Geometry>& cells = stencil.cells;
    if (!cells.is_free(index)) return;
    const double own = change[index];
    const Geometry here = cells.at(index);
    double lost = diagonal[index] * own;
    if (is_plain(cells.codes[index])) {
      product[index] = lost - here.plain_flow(cells.kind(index), own, cells.around(index, change));
      return;
    }
    GK_KEEP_LOOP
    for (int side = 0; side < stencil.sides(); ++side) {
      const int other = cells.beside(index, side);
      if (!cells.kind(other).is_solid() || stencil.law(other).first == stencil.law(index).first) {
        lost += here.link(cells.kind(index), cells.kind(other), side) * (own - change[other]);
      } else {
        const Crossing face =
            stencil.cross(index, here, stencil.centre(index, field[index]), side, field[other], values);
        lost += face.own_slope * own - face.their_slope * change[other];
      }
    }
    product[index] = lost;
  }
};

/// x = 0, and r = shadow = p = z. The terms of r . r.
struct StartSearch {
  View z;
  double* x;
  double* r;
  double* shadow;
  double* p;
  GK_PORTABLE Sums<2> operator()(int index) const {
    const double value = z[index];
    x[index] = 0;
    r[index] = value;
    shadow[index] = value;
    p[index] = value;
    return {{value * value, 0}};
  }
};

/// The terms of first . second and second . second.
struct Projection {
  View first;
  View second;
  GK_PORTABLE Sums<2> operator()(int index) const {
    return {{first[index] * second[index], second[index] * second[index]}};
  }
};

/// x += length direction, r -= length image. The terms of r . r and shadow . r.
struct MoveAlong {
  double length;
  View direction;
  View image;
  View shadow;
  View x;
  View r;
  GK_PORTABLE Sums<2> operator()(int index) const {
    const double new_x = x[index] + length * direction[index];
    const double new_r = r[index] - length * image[index];
    x.data[index] = new_x;
    r.data[index] = new_r;
    return {{new_r * new_r, shadow[index] * new_r}};
  }
};

/// p = r + beta (p - omega v)
struct TurnSearch {
  double beta;
  double omega;
  View r;
  View v;
  View p;
  GK_PORTABLE void operator()(int index) const {
    p.data[index] = r[index] + beta * (p[index] - omega * v[index]);
  }
};

/// Turns a change of potential into one of temperature. Where the properties change on the way, a cell goes
/// only as far as the nearer of the potential and the enthalpy that the linear equations expect of it, so it
/// neither skips a melting range nor shoots out of one.
template <class Geometry>
struct MoveTemperatures {
  NonlinearStencil<Geometry> stencil;
  View correction;
  double damping;
  bool stores_heat;
  bool radiates;
  View field;
  double* move;

  GK_PORTABLE void operator()(int index) const {
    if (!stencil.cells.is_free(index)) return;
    const double from = field[index];
    const double change = damping * correction[index];
    const Piece* piece = stencil.centre(index, from).piece;
    Blend potential{piece, 0, 1};
    double to = temperature_after(potential, from, change);
    if (stores_heat && !piece->has(to)) {
      Blend enthalpy{piece, 1};
      const double other =
          temperature_after(enthalpy, from, change * piece->capacity(from) / piece->conductivity(from));
      to = change > 0 ? smaller(to, other) : larger(to, other);
    }
    if (radiates) {  // the tangent to a fourth power is no guide far from where it touches
      constexpr double kFreeKelvins = 100;
      const double most = std::fabs(from + stencil.laws.kelvins_at_zero) + kFreeKelvins;
      to = smaller(larger(to, from - most / 2), from + most);
    }
    field.data[index] = to;
    move[index] = change;
  }
};

}  // namespace

struct Newton::Residual {
  double norm;
  double right_side;
  double rounding;  // the norm that rounding the field may leave
  bool is_balanced;
  bool has_other_diagonal;  // than the multigrid
  bool has_far_other_diagonal;
};

Newton::Newton(const ResidentBody& resident, SolverLimits limits)
    : resident_(resident), limits_(limits), multigrid_(resident) {
  for (Buffer<double>* vector : {&diagonal_, &storage_, &correction_, &last_move_, &r_, &shadow_, &p_, &v_})
    *vector = Buffer<double>(resident.stream, resident.cells());
}

Newton::Residual Newton::measure(const Balance& balance) {
  const auto add_up = [&]<class Geometry>(const NonlinearStencil<Geometry>& stencil) {
    return sums_(resident_.stream, resident_.cells(),
                 BalanceTerms<Geometry>{stencil, balance, resident_.field.view(), storage_.view(),
                                        multigrid_.residual().data, diagonal_.data()});
  };
  const auto [squares, right_side, scale, lost, moved, outer, changed, stale] =
      resident_.with_laws(add_up).values;
  return {std::sqrt(squares),
          std::sqrt(right_side),
          kTermRounding * std::sqrt(scale),
          std::abs(lost) <= kLostShare * moved + kTermRounding * outer,
          changed > 0,
          stale > 0};
}

bool Newton::solve(const Balance& balance, int most_iterations, Totals& totals,
                   const std::function<bool()>& is_stopped) {
  const Stream& stream = resident_.stream;
  Residual residual = measure(balance);
  if (!std::isfinite(residual.norm + residual.rounding)) throw FlowsNotFinite();
  const double first_norm = residual.norm;
  double gain = kRoughestGain;
  double damping = 1;
  std::int64_t cycles = 0;
  for (int iteration = 0, balancing = 0; residual.norm > 0; ++iteration) {
    const double reference = std::min(first_norm, residual.right_side);
    const double target = std::max(limits_.tolerance * reference, residual.rounding);
    const bool is_spent = iteration == most_iterations || cycles >= limits_.iterations;
    if (residual.norm <= target && iteration > 0 &&
        (residual.is_balanced || is_spent || balancing++ == kMostBalancingIterations))
      break;
    if (is_spent) {
      give_up("after " + std::to_string(cycles) + " iterations the residual is " +
              two_digits(residual.norm / reference) + ", and solver.tolerance is " +
              two_digits(limits_.tolerance));
    }
    if (!has_storage_ || (iteration == 0 ? residual.has_other_diagonal : residual.has_far_other_diagonal)) {
      stream.copy(storage_.data(), diagonal_.data(), storage_.size() * sizeof(double));
      if (multigrid_.set_storage(storage_.view())) cycle_.forget();
      has_storage_ = true;
    }
    const std::int64_t cycles_before = cycles;
    if (!correct(balance,
                 std::clamp(std::max(gain, 0.1 * target / residual.norm), kFinestGain, kRoughestGain), cycles,
                 is_stopped))
      return false;
    totals.iterations += cycles - cycles_before;
    ++totals.newton_iterations;

    // A correction that takes back most of the last move is the sign of a cycle.
    if (iteration > 0) {
      const auto [along, size] =
          pair_(stream, resident_.cells(), Projection{correction_.view(), last_move_.view()}).values;
      damping =
          damping * along < -0.7 * size ? std::max(damping / 2, kLeastDamping) : std::min(1.0, 2 * damping);
    }
    resident_.with_laws([&]<class Geometry>(const NonlinearStencil<Geometry>& stencil) {
      for_each_branchy(
          stream, resident_.cells(),
          MoveTemperatures<Geometry>{stencil, correction_.view(), damping, balance.shift > 0,
                                     resident_.body.radiates(), resident_.field.view(), last_move_.data()});
    });
    const double before = residual.norm;
    residual = measure(balance);
    if (!std::isfinite(residual.norm + residual.rounding)) give_up("the heat flows are no longer finite");
    gain = (residual.norm / before) * (residual.norm / before);  // after Eisenstat and Walker
  }
  if (residual.right_side > 0)
    totals.residual = std::max(totals.residual, residual.norm / residual.right_side);
  return true;
}

bool Newton::correct(const Balance& balance, double gain, std::int64_t& cycles,
                     const std::function<bool()>& is_stopped) {
  const Stream& stream = resident_.stream;
  const int cells = resident_.cells();
  const View x = correction_.view();
  const View r = r_.view();
  const View shadow = shadow_.view();
  const View p = p_.view();
  const View v = v_.view();
  const View z = multigrid_.correction();
  const auto precondition = [&] { cycle_.run(stream, [&] { multigrid_.apply(); }); };
  const auto apply = [&](View change) {  // z = M^-1 J change
    resident_.with_laws([&]<class Geometry>(const NonlinearStencil<Geometry>& stencil) {
      for_each_branchy(stream, cells,
                       ApplyJacobian<Geometry>{stencil, balance.values, resident_.field.view(),
                                               diagonal_.view(), change, multigrid_.residual().data});
    });
    precondition();
    ++cycles;
  };
  const std::int64_t last_cycle = std::min(limits_.iterations, cycles + kMostCyclesInACorrection);
  precondition();  // z = M^-1 b
  double rho = pair_(stream, cells, StartSearch{z, x.data, r.data, shadow.data, p.data}).values[0];
  const double target = gain * gain * rho;
  for (++cycles;;) {
    if (is_stopped && is_stopped()) return false;
    apply(p);
    stream.copy(v.data, z.data, v_.size() * sizeof(double));                           // v = M^-1 J p
    const double alpha = rho / pair_(stream, cells, Projection{shadow, v}).values[0];  // rho / (shadow . v)
    if (!std::isfinite(alpha)) break;
    if (pair_(stream, cells, MoveAlong{alpha, p, v, shadow, x, r}).values[0] <= target ||
        cycles >= last_cycle)
      break;
    apply(r);
    const auto [along, size] = pair_(stream, cells, Projection{r, z}).values;
    const double omega = along / size;
    if (!std::isfinite(omega)) break;
    const auto [squares, next_rho] = pair_(stream, cells, MoveAlong{omega, r, z, shadow, x, r}).values;
    const double beta = (next_rho / rho) * (alpha / omega);
    if (squares <= target || cycles >= last_cycle || !std::isfinite(beta)) break;
    rho = next_rho;
    for_each(stream, cells, TurnSearch{beta, omega, r, v, p});
  }
  return true;
}

void Newton::give_up(const std::string& cause) const {
  std::vector<double> residuals(resident_.cells());
  resident_.stream.copy(residuals.data(), multigrid_.residual().data, residuals.size() * sizeof(double));
  resident_.stream.wait();
  const auto size_of = [](double value) { return std::isnan(value) ? HUGE_VAL : std::abs(value); };
  const auto worst = static_cast<int>(std::ranges::max_element(residuals, {}, size_of) - residuals.begin());
  NotConverged failure(cause);
  failure.cell = resident_.body.layout().cell(worst);
  resident_.stream.copy(&failure.temperature, resident_.field.data() + worst, sizeof(double));
  resident_.stream.wait();
  throw failure;
}

}  // namespace gridkiln::conduction
