#include "runner/jobs/conduction/kind.hpp"

#include <cmath>
#include <set>

#include "kernels/conduction/simulation.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/conduction/results.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/simulation/kind.hpp"

namespace gridkiln {
namespace {

using conduction::Method;

constexpr double kExpectedImbalance = 1e-6;

/// A slice's steps are listed, so a fast slice may not grow without end.
constexpr std::int64_t kMostStepsInSlice = 1 << 16;

double* cells_of(Field& field) { return static_cast<double*>(field.data()); }
const double* cells_of(const Field& field) { return static_cast<const double*>(field.data()); }

/// In the order in which checkpoints keep them.
template <class Visit>
void for_each_total(conduction::Totals& totals, Visit visit) {
  visit(totals.heat.edges);
  visit(totals.heat.heaters);
  visit(totals.heat.gross);
  visit(totals.iterations);
  visit(totals.residual);
}

/// A job cut into cells, and its totals so far.
struct Solid {
  Solid(const ConductionSettings& of, const conduction::Problem& problem) : settings(of), body(problem) {
    for (const conduction::Position position : problem.probes) probes.emplace_back(body, position);
  }

  [[nodiscard]] std::vector<double> values_at(std::int64_t state) const {
    return body.values_at(settings.timeline.seconds(state));
  }

  const ConductionSettings& settings;
  conduction::Body body;
  std::vector<conduction::Probe> probes;
  conduction::Totals totals;
};

class ConductionStepper final : public Stepper {
 public:
  ConductionStepper(Solid& solid, const RunContext& context)
      : solid_(solid),
        timeline_(solid.settings.timeline),
        is_steady_(solid.settings.method == Method::steady),
        stop_(context.stop),
        simulation_(context.device(), solid.body, solid.probes, solid.settings.method,
                    solid.settings.solver) {}

  void write(int /*member*/, const Field& field) override {
    if (!is_steady_) simulation_.write(cells_of(field));
  }

  void read(int /*member*/, Field& field) override {
    simulation_.read(cells_of(field));
    solid_.body.hold(cells_of(field), solid_.values_at(state_).data());
  }

  void start(std::int64_t state) override {
    state_ = is_steady_ ? 0 : state;
    steps_taken_ = is_steady_ ? 0 : timeline_.count_to(state).steps;
  }

  std::vector<double> advance(std::int64_t target, std::span<const std::int64_t> sampled) override {
    if (is_steady_) {
      if (simulation_.settle(solid_.totals, [&] { return stop_.should_stop(); }))
        state_ = steps_taken_ = target;
      return {};
    }
    const std::vector<conduction::Step> steps = timeline_.steps(state_, target, sampled);
    state_ = target;
    steps_taken_ += std::ssize(steps);
    return simulation_.advance(steps, solid_.totals);
  }

  [[nodiscard]] std::int64_t state() const override { return state_; }
  [[nodiscard]] std::int64_t steps_taken() const override { return steps_taken_; }
  [[nodiscard]] std::int64_t state_after(std::int64_t steps) const override {
    return is_steady_ ? 1 : timeline_.state_after(state_, std::min(steps, kMostStepsInSlice));
  }

 private:
  Solid& solid_;
  const Timeline& timeline_;
  bool is_steady_;
  const StopControl& stop_;
  conduction::Simulation simulation_;
  std::int64_t state_ = 0;
  std::int64_t steps_taken_ = 0;
};

class ConductionModel final : public Model {
 public:
  explicit ConductionModel(const Job& job) : settings_(settings_of<ConductionSettings>(job)) {}

  [[nodiscard]] const SimulationSettings& settings() const override { return settings_; }

  [[nodiscard]] std::vector<Shape> shapes() const override {
    std::vector<Shape> all =
        mapped(settings_.plate.material_regions, &conduction::MaterialRegion<Shape>::area);
    for (const auto& heater : settings_.plate.heaters) all.push_back(heater.area);
    return all;
  }

  [[nodiscard]] std::vector<double> imposed_temperatures() const override {
    std::vector<double> all;
    const double end = settings_.timeline.seconds(settings_.last_state());
    const auto add = [&](const conduction::Curve& curve) {
      all.insert(all.end(), {curve.at(0), curve.at(end)});
      for (const auto& [time, value] : curve.points()) {
        if (time > 0 && time < end) all.push_back(value);
      }
    };
    for (const auto& heater : settings_.plate.heaters) {
      if (heater.is_held) add(heater.value);
    }
    for (const conduction::Edge& edge : settings_.plate.edges) {
      if (edge.fixes_temperature()) add(edge.value);
    }
    return all;
  }

  [[nodiscard]] std::uint64_t stepping_bytes(int /*members*/) const override {
    return conduction::Simulation::device_bytes(settings_.grid, settings_.method);
  }
  [[nodiscard]] std::uint64_t host_bytes() const override {
    return conduction::Simulation::host_bytes(settings_.grid, settings_.method);
  }

  [[nodiscard]] std::optional<double> time_step() const override {
    return is_steady() ? std::nullopt : std::optional(settings_.time_step);
  }

  void check_limits() const override {
    const conduction::Plate<Shape>& plate = settings_.plate;
    std::set<conduction::Material> materials{plate.material};
    for (const auto& region : plate.material_regions) materials.insert(region.material);
    conduction::require_few_kinds(materials.size());
    if (materials.size() * (1 + plate.heaters.size()) <= conduction::kMostCellKinds) return;
    // Only the cells can tell which heaters lie on which materials.
    require_host_memory(conduction::Layout(settings_.grid).cells() * sizeof(conduction::Code));
    RegionMaker regions(settings_.grid);
    const conduction::Body body(problem(regions, std::identity{}));
  }

  void set_up(RegionMaker& regions, const FileNamer& locate) override {
    solid_.emplace(settings_, problem(regions, locate));
    fill_start_ = [this, &regions, locate](Field& field) { fill_start(settings_, regions, locate, field); };
  }

  std::unique_ptr<Stepper> make_stepper(std::span<Model* const> /*batch*/,
                                        const RunContext& context) override {
    return std::make_unique<ConductionStepper>(solid_.value(), context);
  }

  [[nodiscard]] std::vector<double> totals() const override {
    conduction::Totals copy = solid_.value().totals;
    std::vector<double> kept;
    for_each_total(copy, [&](const auto& total) { kept.push_back(static_cast<double>(total)); });
    return kept;
  }

  void resume(const std::vector<double>& kept) override {
    auto next = kept.begin();
    for_each_total(solid_.value().totals,
                   [&]<class Number>(Number& total) { total = static_cast<Number>(*next++); });
  }

  Conclusion conclude(const Field& last) override {
    const Solid& solid = solid_.value();
    const std::vector<double> values = solid.values_at(settings_.last_state());
    Conclusion conclusion;
    for (const conduction::Probe& probe : solid.probes)
      conclusion.probes.push_back(probe.temperature_in(solid.body.layout(), cells_of(last), values.data()));
    const EnergyBalance balance = energy_balance(last);
    conclusion.more = conduction_results(settings_, solid.body.edge_flows(cells_of(last), values.data()),
                                         balance, solid.totals);
    if (balance.error > kExpectedImbalance) {
      conclusion.warnings.push_back("heat is conserved only to " + with_prefix(100 * balance.error, "%") +
                                    " of the heat moved, which rounding the temperatures partly hides; "
                                    "measure them from a nearer zero");
    }
    return conclusion;
  }

 private:
  [[nodiscard]] bool is_steady() const { return settings_.method == Method::steady; }

  [[nodiscard]] conduction::Problem problem(RegionMaker& regions, const FileNamer& locate) const {
    const conduction::Plate<Shape>& plate = settings_.plate;
    conduction::Problem cut{plate.grid, plate.cell, plate.material, {}, {}, plate.edges, plate.probes};
    for (const auto& region : plate.material_regions)
      cut.material_regions.push_back({regions(region.area, locate), region.material});
    for (const auto& heater : plate.heaters)
      cut.heaters.push_back({regions(heater.area, locate), heater.is_held, heater.value});
    return cut;
  }

  [[nodiscard]] EnergyBalance energy_balance(const Field& last) const {
    std::array<double, 2> stored{};
    if (!is_steady()) {
      Field start(settings_.grid, settings_.precision);
      fill_start_(start);
      stored = solid_.value().body.stored_heat(cells_of(start), cells_of(last));
    }
    const conduction::Exchange heat = solid_.value().totals.heat;
    const double moved = (heat.gross + stored[1]) / 2;
    const double error = moved > 0 ? std::abs(heat.edges + heat.heaters - stored[0]) / moved : 0;
    return {heat.edges, heat.heaters, stored[0], moved, error};
  }

  const ConductionSettings& settings_;
  std::optional<Solid> solid_;
  std::function<void(Field&)> fill_start_;
};

}  // namespace

const JobKind& conduction_kind() {
  static const SimulationKind kKind(
      {"conduction", "A simulation of real materials, in SI units.", config::conduction_section(),
       config::check_and_read_conduction},
      [](const Job& job) -> std::unique_ptr<Model> { return std::make_unique<ConductionModel>(job); },
      describe_conduction_results);
  return kKind;
}

}  // namespace gridkiln
