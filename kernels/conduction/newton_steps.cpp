#include "kernels/conduction/newton_steps.hpp"

#include "kernels/conduction/deposit.hpp"
#include "kernels/conduction/tr_bdf2.hpp"

namespace gridkiln::conduction {
namespace {

constexpr int kMostIterationsInAStage = 30;
constexpr int kMostSteadyIterations = 200;
constexpr int kMostCuts = 12;

/// Radiation hardly ties a colder body to anything, so no search starts below this.
constexpr double kCoolestRadiantGuess = 300;  // K

template <class Geometry>
struct StartTrapezoid {
  NonlinearStencil<Geometry> stencil;
  double shift;
  View field;
  const double* values;
  double* given;
  GK_PORTABLE void operator()(int index) const {
    if (!stencil.cells.is_free(index)) return;
    const Centre own = stencil.centre(index, field[index]);
    given[index] = shift * stencil.cells.capacity(index) * own.piece->enthalpy(own.temperature) +
                   stencil.gain(index, own, field, values);
  }
};

template <class Geometry>
struct StartBackward {
  NonlinearStencil<Geometry> stencil;
  double shift;
  View field;
  View start;
  double* given;

  [[nodiscard]] GK_PORTABLE double enthalpy(int index, double temperature) const {
    return stencil.centre(index, temperature).piece->enthalpy(temperature);
  }
  GK_PORTABLE void operator()(int index) const {
    if (!stencil.cells.is_free(index)) return;
    const double first = enthalpy(index, start[index]);
    given[index] = shift * stencil.cells.capacity(index) *
                   (first + kEarly / kLate * (enthalpy(index, field[index]) - first));
  }
};

struct AddWatts {
  double factor;
  double* given;
  GK_PORTABLE void operator()(int index, double watts) const { given[index] += factor * watts; }
};

template <class Geometry>
struct AddFlow {
  NonlinearStencil<Geometry> stencil;
  const Contact* contacts;
  View field;
  const double* values;
  double weight;
  double* flows;
  GK_PORTABLE void operator()(int index) const {
    flows[index] += weight * stencil.contact_flow(contacts[index], field[contacts[index].cell], values);
  }
};

template <class Operator>
struct KnownExchange {
  Operator stencil;
  const Contact* contacts;
  const double* flows;
  GK_PORTABLE Exchange operator()(int index) const {
    return exchange_of(stencil, contacts[index], flows[index]);
  }
};

}  // namespace

NewtonSteps::NewtonSteps(ResidentBody& resident, SolverLimits limits)
    : resident_(resident),
      newton_(resident, limits),
      beams_(resident.body),
      given_(resident.stream, resident.cells()),
      flows_(resident.stream, resident.contacts.size()),
      sums_(resident.stream, resident.segment_count()) {}

Exchange NewtonSteps::add_beams(double from, double to, double factor) {
  Spots heating;
  const Exchange power = beams_.add_spots(from, to, heating);
  if (heating.spots.empty()) return power;
  weights_.assign(resident_.stream, heating.weights);
  resident_.with_stencil([&](const auto& stencil) {
    deposit(resident_, stencil, heating.spots, weights_.data(), AddWatts{factor, given_.data()});
  });
  return power;
}

void NewtonSteps::add_flows(double weight) {
  resident_.with_laws([&]<class Geometry>(const NonlinearStencil<Geometry>& stencil) {
    for_each_branchy(resident_.stream, static_cast<int>(flows_.size()),
                     AddFlow<Geometry>{stencil, resident_.contacts.data(), resident_.field.view(),
                                       values_.data(), weight, flows_.data()});
  });
}

void NewtonSteps::add_heat(const std::vector<double>& values, double seconds, Totals& totals) {
  resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
    sum_chunks(resident_.stream, resident_.segments.data(), resident_.segment_count(),
               KnownExchange<Operator>{stencil, resident_.contacts.data(), flows_.data()}, sums_.data());
  });
  resident_.add_heat(sums_.read(resident_.segment_count()), values.data(), seconds, totals);
}

void NewtonSteps::take(const Step& step, Totals& totals) {
  for (const Step& part : parts_of(step)) take_or_cut(part, 0, totals);
}

void NewtonSteps::take_or_cut(const Step& step, int cuts, Totals& totals) {
  const std::size_t bytes = resident_.field.size() * sizeof(double);
  start_.reserve(resident_.stream, resident_.cells());
  resident_.stream.copy(start_.data(), resident_.field.data(), bytes);
  try {
    return take_whole(step, totals);
  } catch (NotConverged& failure) {
    failure.time = step.from;
    failure.step = step.length;
    if (cuts == kMostCuts) throw;
  }
  resident_.stream.copy(resident_.field.data(), start_.data(), bytes);
  ++totals.cut_steps;
  const double middle = step.from + step.length / 2;
  take_or_cut({step.from, middle, step.length / 2}, cuts + 1, totals);
  take_or_cut({middle, step.to, step.length / 2}, cuts + 1, totals);
}

void NewtonSteps::take_whole(const Step& step, Totals& totals) {
  const Stream& stream = resident_.stream;
  const double shift = 1 / (kLate * step.length);
  const View field = resident_.field.view();
  const StageValues stages = stage_values(resident_.body, step);
  const auto solve_stage = [&](int stage, double weight) {
    values_.write(stages[stage]);
    newton_.solve({values_.data(), shift, given_.view()}, kMostIterationsInAStage, totals);
    add_flows(weight);
  };
  // Each stage takes the beams' mean over as much of the step as it weighs, so no part of a path is missed.
  const double handover = step.from + 2 * kEarly * (step.to - step.from);

  values_.assign(stream, stages[0]);
  flows_.clear();
  add_flows(kEarly);
  resident_.with_laws([&]<class Geometry>(const NonlinearStencil<Geometry>& stencil) {
    for_each_branchy(stream, resident_.cells(),
                     StartTrapezoid<Geometry>{stencil, shift, field, values_.data(), given_.data()});
  });
  Exchange beamed = add_beams(step.from, handover, 2).times(2 * kEarly);
  solve_stage(1, kEarly);
  resident_.with_laws([&]<class Geometry>(const NonlinearStencil<Geometry>& stencil) {
    for_each_branchy(stream, resident_.cells(),
                     StartBackward<Geometry>{stencil, shift, field, start_.view(), given_.data()});
  });
  beamed += add_beams(handover, step.to, 1).times(kLate);
  solve_stage(2, kLate);
  add_heat(mean_over_stages(stages), step.length, totals);
  totals.heat += beamed.times(step.length);
}

bool NewtonSteps::settle_in_stages(const std::vector<double>& values, double guess, Totals& totals,
                                   const std::function<bool()>& is_stopped) {
  const Stream& stream = resident_.stream;
  const std::size_t bytes = resident_.field.size() * sizeof(double);
  start_.reserve(stream, resident_.cells());
  for_each(stream, resident_.cells(), Fill<double>{start_.data(), guess});
  for (double reached = 0, stride = 0.5; reached < 1;) {
    const double share = std::min(1.0, reached + stride);
    std::vector<double> scaled = values;
    for (std::size_t at = 0; share < 1 && at < scaled.size(); ++at) {
      const Source& source = resident_.body.sources()[at];
      const double unloaded = source.is_temperature ? guess : 0;
      if (!source.is_coefficient) scaled[at] = unloaded + share * (values[at] - unloaded);
    }
    values_.assign(stream, scaled);
    given_.clear();
    add_beams(0, 0, share);
    stream.copy(resident_.field.data(), start_.data(), bytes);
    try {
      if (!newton_.solve({values_.data(), 0, given_.view()}, kMostIterationsInAStage, totals, is_stopped))
        return false;
    } catch (const NotConverged&) {
      stride = (share - reached) / 2;
      if (stride < std::ldexp(1.0, -kMostCuts)) throw;
      continue;
    }
    stream.copy(start_.data(), resident_.field.data(), bytes);
    reached = share;
    stride *= 2;
  }
  return true;
}

bool NewtonSteps::settle(Totals& totals, const std::function<bool()>& is_stopped) {
  const Body& body = resident_.body;
  const std::vector<double> values = body.values_at(0);
  const std::optional<double> around = body.surrounding_temperature(values.data());
  double guess = around.value_or(0);
  if (body.radiates()) guess = std::max(guess, kCoolestRadiantGuess - body.laws().kelvins_at_zero);
  values_.assign(resident_.stream, values);
  for_each(resident_.stream, resident_.cells(), Fill<double>{resident_.field.data(), guess});
  given_.clear();
  const Exchange beamed = add_beams(0, 0, 1);
  if (!around) resident_.require_no_free_cells();
  try {
    if (around &&
        !newton_.solve({values_.data(), 0, given_.view()}, kMostSteadyIterations, totals, is_stopped))
      return false;
  } catch (const NotConverged&) {
    if (!settle_in_stages(values, guess, totals, is_stopped)) return false;
  }
  flows_.clear();
  add_flows(1);
  add_heat(values, 1, totals);
  totals.heat += beamed;
  return true;
}

}  // namespace gridkiln::conduction
