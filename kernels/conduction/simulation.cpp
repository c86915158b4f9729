#include "kernels/conduction/simulation.hpp"

#include <algorithm>

namespace gridkiln::conduction {
namespace {

struct Gather {
  View field;
  const int* cells;
  double* samples;
  GK_PORTABLE void operator()(int index) const { samples[index] = field[cells[index]]; }
};

struct RaisePeaks {
  View field;
  double* peaks;
  GK_PORTABLE void operator()(int index) const { peaks[index] = larger(peaks[index], field[index]); }
};

std::vector<int> cells_of(const std::vector<Probe>& probes) {
  std::vector<int> cells;
  for (const Probe& probe : probes) cells.insert(cells.end(), probe.cells().begin(), probe.cells().end());
  return cells;
}

}  // namespace

Simulation::Simulation(Device device, const Body& body, std::vector<Probe> probes, Method method,
                       SolverLimits limits)
    : resident_(device, body, list_contacts(body, method)),
      probes_(std::move(probes)),
      limits_(limits),
      probed_cells_(resident_.stream, cells_of(probes_)) {
  if (method == Method::explicit_steps) make_explicit_steps();
}

Simulation::Simulation(Device device, const Body& body, const ContactLists& contacts,
                       std::span<const int> watched)
    : resident_(device, body, contacts), probed_cells_(resident_.stream, watched) {
  make_explicit_steps();
}

void Simulation::make_explicit_steps() {
  if (resident_.body.is_nonlinear()) {
    enthalpy_.emplace(resident_);
  } else {
    explicit_.emplace(resident_);
  }
}

std::uint64_t Simulation::device_bytes(GridSize grid, Method method, bool is_cubic, bool is_nonlinear) {
  std::uint64_t each = ResidentBody::kBytesACell;
  if (method == Method::explicit_steps) {
    each += std::max(ExplicitSteps::kBytesACell, is_nonlinear ? EnthalpySteps::kBytesACell : 0);
  } else {
    each += Multigrid::coarse_bytes_a_cell(grid, is_cubic) +
            (is_nonlinear ? NewtonSteps::kBytesACell : Solver::kBytesACell);
  }
  if (method == Method::implicit_steps)
    each += is_nonlinear ? NewtonSteps::kBytesACellInTime : ImplicitSteps::kBytesACell;
  return Layout(grid).cells() * each;
}

std::uint64_t Simulation::host_bytes(GridSize grid, Method method) {
  const bool coarsens = method != Method::explicit_steps && !grid.is_volume();
  return Layout(grid).cells() * (coarsens ? Multigrid::coarse_bytes_a_cell(grid, true) : sizeof(Code));
}

void Simulation::expect_samples(std::size_t steps) {
  samples_.reserve(resident_.stream, probed_cells_.size() * steps);
  sampled_ = 0;
}

void Simulation::raise_peaks() {
  for_each(resident_.stream, static_cast<int>(peaks_.size()),
           RaisePeaks{resident_.field.view(), peaks_.data()});
}

void Simulation::begin_step(bool is_sampled) {
  raise_peaks();
  if (!is_sampled) return;
  for_each(resident_.stream, static_cast<int>(probed_cells_.size()),
           Gather{resident_.field.view(), probed_cells_.data(), samples_.data() + sampled_});
  sampled_ += probed_cells_.size();
}

std::vector<double> Simulation::samples() {
  raise_peaks();
  return samples_.read(sampled_);
}

void Simulation::load(const Round& round) {
  round_ = &round;
  values_.assign(resident_.stream, round.values);
  weights_.assign(resident_.stream, round.heating.weights);
  sums_.reserve(resident_.stream, round.steps.size() * resident_.segment_count());
}

void Simulation::take(std::size_t step, bool is_sampled) {
  begin_step(is_sampled);
  const QueuedStep queued{round_->steps[step].length, values_.data() + round_->first_value(step),
                          round_->spots(step), weights_.data(),
                          sums_.data() + step * resident_.segment_count()};
  explicit_ ? explicit_->take(queued) : enthalpy_->take(queued);
}

std::vector<Exchange> Simulation::sums() const {
  return sums_.read(round_->steps.size() * resident_.segment_count());
}

std::vector<double> Simulation::advance(std::span<const Step> steps, Totals& totals) {
  expect_samples(std::ranges::count_if(steps, &Step::is_sampled));
  if (explicit_ || enthalpy_) {
    // The host places the beams of each round while a GPU takes the one before, so those start short.
    std::size_t most = resident_.body.beams().empty() ? steps.size() : 4;
    std::span rest = steps;
    const auto plan = [&] {
      Round round = next_round(resident_.body, beams_, rest.first(std::min(most, rest.size())),
                               resident_.segment_count());
      rest = rest.subspan(round.steps.size());
      most = std::min(4 * most, steps.size());
      return round;
    };
    for (Round round = plan(); !round.steps.empty();) {
      load(round);
      for (std::size_t step = 0; step < round.steps.size(); ++step) take(step, round.steps[step].is_sampled);
      Round next = plan();
      add_round(resident_.body, round, resident_.segment_surfaces, sums(), totals);
      round = std::move(next);
    }
  } else {
    for (const Step& step : steps) {
      begin_step(step.is_sampled);
      try {
        resident_.body.is_nonlinear() ? made(newton_).take(step, totals) : made(implicit_).take(step, totals);
      } catch (FlowsNotFinite& failure) {
        failure.time = step.from;
        throw;
      }
    }
  }

  const std::vector<double> sampled = samples();
  std::vector<double> temperatures;
  const double* next = sampled.data();
  for (const Step& step : steps) {
    if (!step.is_sampled) continue;
    const std::vector<double> values = resident_.body.values_at(step.from);
    for (const Probe& probe : probes_) {
      temperatures.push_back(probe.temperature(next, values.data()));
      next += probe.cells().size();
    }
  }
  return temperatures;
}

}  // namespace gridkiln::conduction
