#include "kernels/conduction/simulation.hpp"

#include "kernels/conduction/explicit_steps.hpp"
#include "kernels/conduction/implicit_steps.hpp"

namespace gridkiln::conduction {
namespace {

struct Gather {
  View<double> field;
  const int* cells;
  double* samples;
  GK_PORTABLE void operator()(int index) const { samples[index] = field[cells[index]]; }
};

std::vector<int> cells_of(const std::vector<Probe>& probes) {
  std::vector<int> cells;
  for (const Probe& probe : probes) cells.insert(cells.end(), probe.cells().begin(), probe.cells().end());
  return cells;
}

}  // namespace

struct Simulation::Parts {
  Parts(Device device, const Body& body, std::vector<Probe> given, SolverLimits solver_limits)
      : resident(device, body),
        probes(std::move(given)),
        limits(solver_limits),
        probed_cells(resident.queue, cells_of(probes)) {}

  /// Made when first needed, so that setting up the solver counts as computing.
  ImplicitSteps& implicit() {
    return implicit_steps ? *implicit_steps : implicit_steps.emplace(resident, limits);
  }

  ResidentBody resident;
  std::vector<Probe> probes;
  SolverLimits limits;
  Buffer<int> probed_cells;
  Buffer<double> samples;
  std::optional<ExplicitSteps> explicit_steps;
  std::optional<ImplicitSteps> implicit_steps;
};

Simulation::Simulation(Device device, const Body& body, std::vector<Probe> probes, Method method,
                       SolverLimits limits)
    : parts_(std::make_unique<Parts>(device, body, std::move(probes), limits)) {
  if (method == Method::explicit_steps) parts_->explicit_steps.emplace(parts_->resident);
}

Simulation::~Simulation() = default;

void Simulation::write(const double* field) {
  const Buffer<double>& buffer = parts_->resident.field;
  const Layout& layout = parts_->resident.body.layout();
  buffer.copy_rows(buffer.data() + layout.index(0, 0), layout.pitch, field, layout.grid.width,
                   layout.grid.width, layout.grid.height);
}

void Simulation::read(double* field) const {
  const Buffer<double>& buffer = parts_->resident.field;
  const Layout& layout = parts_->resident.body.layout();
  buffer.copy_rows(field, layout.grid.width, buffer.data() + layout.index(0, 0), layout.pitch,
                   layout.grid.width, layout.grid.height);
}

std::vector<double> Simulation::advance(std::span<const Step> steps, Totals& totals) {
  Parts& parts = *parts_;
  const ResidentBody& resident = parts.resident;
  const std::size_t row = parts.probed_cells.size();
  parts.samples.reserve(resident.queue, row * std::ranges::count_if(steps, &Step::is_sampled));
  std::vector<double> times;
  const auto sample = [&](const Step& step) {
    if (!step.is_sampled) return;
    resident.queue.for_each(static_cast<int>(row), Gather{resident.field.view(), parts.probed_cells.data(),
                                                          parts.samples.data() + row * times.size()});
    times.push_back(step.from);
  };
  if (parts.explicit_steps) {
    parts.explicit_steps->take(steps, totals, sample);
  } else {
    for (const Step& step : steps) {
      sample(step);
      parts.implicit().take(step, totals);
    }
  }

  const std::vector<double> samples = parts.samples.read(row * times.size());
  std::vector<double> temperatures;
  const double* next = samples.data();
  for (const double time : times) {
    const std::vector<double> values = resident.body.values_at(time);
    for (const Probe& probe : parts.probes) {
      temperatures.push_back(probe.temperature(next, values.data()));
      next += probe.cells().size();
    }
  }
  return temperatures;
}

bool Simulation::settle(Totals& totals, const std::function<bool()>& is_stopped) {
  return parts_->implicit().settle(totals, is_stopped);
}

}  // namespace gridkiln::conduction
