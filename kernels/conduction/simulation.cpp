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
    : resident_(device, body, method),
      probes_(std::move(probes)),
      limits_(limits),
      probed_cells_(resident_.stream, cells_of(probes_)) {
  if (method == Method::explicit_steps && body.is_nonlinear()) enthalpy_.emplace(resident_);
  if (method == Method::explicit_steps && !body.is_nonlinear()) explicit_.emplace(resident_);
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

std::vector<double> Simulation::advance(std::span<const Step> steps, Totals& totals) {
  const std::size_t row = probed_cells_.size();
  samples_.reserve(resident_.stream, row * std::ranges::count_if(steps, &Step::is_sampled));
  std::vector<double> times;
  const auto raise_peaks = [&] {
    for_each(resident_.stream, static_cast<int>(peaks_.size()),
             RaisePeaks{resident_.field.view(), peaks_.data()});
  };
  const auto sample = [&](const Step& step) {
    raise_peaks();
    if (!step.is_sampled) return;
    for_each(resident_.stream, static_cast<int>(row),
             Gather{resident_.field.view(), probed_cells_.data(), samples_.data() + row * times.size()});
    times.push_back(step.from);
  };
  if (explicit_) {
    explicit_->take(steps, totals, sample);
  } else if (enthalpy_) {
    enthalpy_->take(steps, totals, sample);
  } else {
    for (const Step& step : steps) {
      sample(step);
      resident_.body.is_nonlinear() ? made(newton_).take(step, totals) : made(implicit_).take(step, totals);
    }
  }
  raise_peaks();

  const std::vector<double> samples = samples_.read(row * times.size());
  std::vector<double> temperatures;
  const double* next = samples.data();
  for (const double time : times) {
    const std::vector<double> values = resident_.body.values_at(time);
    for (const Probe& probe : probes_) {
      temperatures.push_back(probe.temperature(next, values.data()));
      next += probe.cells().size();
    }
  }
  return temperatures;
}

}  // namespace gridkiln::conduction
