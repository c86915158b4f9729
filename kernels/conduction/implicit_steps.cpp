#include "kernels/conduction/implicit_steps.hpp"

#include "kernels/conduction/tr_bdf2.hpp"

namespace gridkiln::conduction {
namespace {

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
  for (const Step& part : parts_of(step)) take_whole(part, totals);
}

void ImplicitSteps::take_whole(const Step& step, Totals& totals) {
  const Stream& stream = resident_.stream;
  const int cells = resident_.cells();
  start_.reserve(stream, cells);
  anchor_.reserve(stream, cells);
  const double shift = 1 / (kLate * step.length);
  const View field = resident_.field.view();
  const StageValues stages = stage_values(resident_.body, step);
  const auto solve_stage = [&](const std::vector<double>& values) {
    values_.write(values);
    solver_.solve({values_.data(), shift, anchor_.view(), start_.view()}, totals);
  };

  values_.assign(stream, stages[0]);
  resident_.with_stencil([&]<class Operator>(const Operator& stencil) {
    for_each(stream, cells,
             AnchorTrapezoid<CellMatrix<Operator>>{
                 {stencil, shift}, field, values_.data(), start_.data(), anchor_.data()});
  });
  solve_stage(stages[1]);
  for_each(stream, cells, AnchorBackward{field, start_.view(), anchor_.data()});
  solve_stage(stages[2]);

  // Flows are linear, so their mean over the step is the flow of the mean temperatures.
  add_heat(MeanOverStep{start_.view(), anchor_.view(), field}, mean_over_stages(stages), step.length, totals);
}

bool ImplicitSteps::settle(Totals& totals, const std::function<bool()>& is_stopped) {
  const std::vector<double> values = resident_.body.values_at(0);
  const std::optional<double> guess = resident_.body.surrounding_temperature(values.data());
  values_.assign(resident_.stream, values);
  for_each(resident_.stream, resident_.cells(), Fill<double>{resident_.field.data(), guess.value_or(0)});
  if (guess && !solver_.solve({values_.data()}, totals, is_stopped)) return false;
  if (!guess) resident_.require_no_free_cells();
  add_heat(resident_.field.view(), values, 1, totals);
  return true;
}

}  // namespace gridkiln::conduction
