#include "kernels/conduction/implicit_steps.hpp"

#include <numbers>

namespace gridkiln::conduction {
namespace {

// A trapezoid reaches kMiddle of the step, and a backward difference its end; with this share both solve
// the same matrix. In all, the gains at the start and the middle weigh kEarly, and that at the end kLate.
constexpr double kMiddle = 2 - std::numbers::sqrt2;
constexpr double kLate = kMiddle / 2;
constexpr double kEarly = (1 - kLate) / 2;

template <class Matrix>
struct AnchorTrapezoid {
  Matrix matrix;
  View field;
  const double* values;
  double* start;
  double* anchor;
  GK_PORTABLE void operator()(int index) const {
    const double own = field[index];
    start[index] = own;
    if (!matrix.has(index)) return;
    anchor[index] = own + matrix.stencil.gain(index, own, field, values) / matrix.storage(index);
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

/// At the start, the middle and the end. Fluxes and powers are shifted to bring their tables' heat exactly.
std::array<std::vector<double>, 3> stage_values(const Body& body, const Step& step) {
  const std::array times{step.from, step.from + kMiddle * step.length, step.to};
  std::array stages{body.values_at(times[0]), body.values_at(times[1]), body.values_at(times[2])};
  const std::vector<double> means = body.mean_values(step.from, step.to);
  for (std::size_t source = 0; source < means.size(); ++source) {
    const bool is_temperature = body.sources()[source].is_temperature;
    const Curve& flux = body.sources()[source].from_flux;
    if (is_temperature && flux.points().size() == 1) continue;
    const auto short_of = [&](int stage) {
      return is_temperature ? flux.mean(step.from, step.to) - flux.at(times[stage])
                            : means[source] - stages[stage][source];
    };
    const double missing = kEarly * (short_of(0) + short_of(1)) + kLate * short_of(2);
    for (std::vector<double>& stage : stages) stage[source] += missing;
  }
  return stages;
}

}  // namespace

template <class At>
void ImplicitSteps::add_heat(const At& field, const std::vector<double>& values, double seconds,
                             Totals& totals) {
  values_.write(values);
  sums_.reserve(resident_.stream, resident_.segment_count());
  resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
    sum_chunks(resident_.stream, resident_.segments.data(), resident_.segment_count(),
               ExchangeTerm<Operator, At>{stencil, resident_.contacts.data(), field, values_.data()},
               sums_.data());
  });
  resident_.add_heat(sums_.read(resident_.segment_count()), values.data(), seconds, totals);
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
  const double shift = 1 / (kLate * step.length);
  const View field = resident_.field.view();
  const auto [first, middle, last] = stage_values(resident_.body, step);
  const auto solve_stage = [&](const std::vector<double>& values) {
    values_.write(values);
    solver_.solve({values_.data(), shift, anchor_.view(), start_.view()}, totals);
  };

  values_.assign(stream, first);
  resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
    for_each(stream, cells,
             AnchorTrapezoid<CellMatrix<Operator>>{
                 {stencil, shift}, field, values_.data(), start_.data(), anchor_.data()});
  });
  solve_stage(middle);
  for_each(stream, cells, AnchorBackward{field, start_.view(), anchor_.data()});
  solve_stage(last);

  // Flows are linear, so their mean over the step is the flow of the mean temperatures.
  std::vector<double> means = first;
  for (std::size_t source = 0; source < means.size(); ++source)
    means[source] += kEarly * (middle[source] - first[source]) + kLate * (last[source] - first[source]);
  add_heat(MeanOverStep{start_.view(), anchor_.view(), field}, means, step.length, totals);
}

bool ImplicitSteps::settle(Totals& totals, const std::function<bool()>& is_stopped) {
  const std::vector<double> values = resident_.body.values_at(0);
  const std::optional<double> guess = resident_.body.surrounding_temperature(values.data());
  values_.assign(resident_.stream, values);
  for_each(resident_.stream, resident_.cells(), Fill<double>{resident_.field.data(), guess.value_or(0)});
  if (guess && !solver_.solve({values_.data()}, totals, is_stopped)) return false;
  if (!guess && resident_.body.kind(resident_.body.layout().index({})).role == Role::free)
    throw SolveFailed("nothing fixes the temperature: later heaters cover every held cell");
  add_heat(resident_.field.view(), values, 1, totals);
  return true;
}

}  // namespace gridkiln::conduction
