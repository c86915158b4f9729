#include "kernels/conduction/implicit_steps.hpp"

#include <numbers>

namespace gridkiln::conduction {
namespace {

// A trapezoid reaches kMiddle of the step, and a backward difference its end; with this share both solve
// the same matrix. In all, the gains at the start and the middle weigh kEarly, and that at the end kLate.
constexpr double kMiddle = 2 - std::numbers::sqrt2;
constexpr double kLate = kMiddle / 2;
constexpr double kEarly = (1 - kLate) / 2;

struct AnchorTrapezoid {
  CellMatrix matrix;
  View field;
  const double* values;
  double* start;
  double* anchor;
  GK_PORTABLE void operator()(int index) const {
    const double own = field[index];
    start[index] = own;
    if (!matrix.has(index)) return;
    const Stencil& stencil = matrix.stencil;
    anchor[index] =
        own + stencil.gain(index, stencil.codes[index], own, stencil.around(index, field), values) /
                  matrix.storage(index);
  }
};

struct AnchorBackward {
  View field;
  View start;
  double* anchor;
  GK_PORTABLE void operator()(int index) const {
    anchor[index] = start[index] + kEarly / kLate * (field[index] - start[index]);
  }
};

/// The stages' weighted mean, from the anchor of the second.
struct MeanOverStep {
  View start;
  View anchor;
  View end;
  GK_PORTABLE double operator[](int index) const {
    return start[index] + kLate * ((anchor[index] - start[index]) + (end[index] - start[index]));
  }
};

struct Fill {
  double* field;
  double value;
  GK_PORTABLE void operator()(int index) const { field[index] = value; }
};

/// At the start, the middle and the end. Fluxes and powers are shifted to bring their tables' heat exactly.
std::array<std::vector<double>, 3> stage_values(const Body& body, const Step& step) {
  std::array stages{body.values_at(step.from), body.values_at(step.from + kMiddle * step.length),
                    body.values_at(step.to)};
  const std::vector<double> means = body.mean_values(step.from, step.to);
  for (std::size_t source = 0; source < means.size(); ++source) {
    if (body.sources()[source].is_temperature) continue;
    const auto short_of = [&](int stage) { return means[source] - stages[stage][source]; };
    const double missing = kEarly * (short_of(0) + short_of(1)) + kLate * short_of(2);
    for (std::vector<double>& stage : stages) stage[source] += missing;
  }
  return stages;
}

}  // namespace

template <class At>
Exchange ImplicitSteps::exchange(const At& field, const std::vector<double>& values) {
  values_.write(values);
  Exchange total =
      sum_(resident_.stream, resident_.contact_count(),
           ExchangeTerm<At>{resident_.stencil(), resident_.contacts.data(), field, values_.data()});
  total += resident_.body.power(values.data());
  return total;
}

void ImplicitSteps::take(const Step& step, Totals& totals) {
  if (step.from > 0) return take_whole(step, totals);
  // A start that differs from its edges is a jump, which one long step would overshoot by up to a fifth.
  double reached = 0;
  for (const double share : {0.125, 0.25, 0.5, 1.0}) {
    take_whole({reached * step.to, share * step.to, (share - reached) * step.length}, totals);
    reached = share;
  }
}

void ImplicitSteps::take_whole(const Step& step, Totals& totals) {
  const Stream& stream = resident_.stream;
  const int cells = resident_.cells();
  start_.reserve(stream, cells);
  anchor_.reserve(stream, cells);
  const CellMatrix matrix{resident_.stencil(), 1 / (kLate * step.length)};
  const View field = resident_.field.view();
  const auto [first, middle, last] = stage_values(resident_.body, step);
  const auto solve_stage = [&](const std::vector<double>& values) {
    values_.write(values);
    solver_.solve({values_.data(), matrix.shift, anchor_.view(), start_.view()}, totals);
  };

  values_.assign(stream, first);
  for_each(stream, cells, AnchorTrapezoid{matrix, field, values_.data(), start_.data(), anchor_.data()});
  solve_stage(middle);
  for_each(stream, cells, AnchorBackward{field, start_.view(), anchor_.data()});
  solve_stage(last);

  // Flows are linear, so their mean over the step is the flow of the mean temperatures.
  std::vector<double> means = first;
  for (std::size_t source = 0; source < means.size(); ++source)
    means[source] += kEarly * (middle[source] - first[source]) + kLate * (last[source] - first[source]);
  totals.heat += exchange(MeanOverStep{start_.view(), anchor_.view(), field}, means).times(step.length);
}

bool ImplicitSteps::settle(Totals& totals, const std::function<bool()>& is_stopped) {
  const std::vector<double> values = resident_.body.values_at(0);
  const std::optional<double> guess = resident_.body.surrounding_temperature(values.data());
  values_.assign(resident_.stream, values);
  for_each(resident_.stream, resident_.cells(), Fill{resident_.field.data(), guess.value_or(0)});
  if (guess && !solver_.solve({values_.data()}, totals, is_stopped)) return false;
  if (!guess && resident_.body.stencil().kind(resident_.body.layout().index(0, 0)).role == Role::free)
    throw SolveFailed("nothing fixes the temperature: later heaters cover every held cell");
  totals.heat = exchange(resident_.field.view(), values);
  return true;
}

}  // namespace gridkiln::conduction
