#include "runner/jobs/conduction/kind.hpp"

#include <cmath>
#include <set>
#include <utility>

#include "kernels/conduction/simulation.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/jobs/conduction/failures.hpp"
#include "runner/jobs/conduction/part.hpp"
#include "runner/jobs/conduction/results.hpp"
#include "runner/jobs/conduction/settings.hpp"
#include "runner/jobs/conduction/steppers.hpp"
#include "runner/jobs/conduction/warnings.hpp"
#include "runner/jobs/simulation/kind.hpp"

namespace gridkiln {
namespace {

using conduction::Method;

/// So a start file is never held whole just to check it.
constexpr int kFewestPartsToCheck = 4;

/// In the order in which checkpoints keep them.
template <class Visit>
void for_each_total(conduction::Totals& totals, bool is_nonlinear, Visit visit) {
  visit(totals.heat.edges);
  visit(totals.heat.heaters);
  visit(totals.heat.gross);
  visit(totals.iterations);
  visit(totals.residual);
  if (!is_nonlinear) return;
  visit(totals.newton_iterations);
  visit(totals.cut_steps);
}

void check_start(const conduction::Body& body, const Field& start, const LocatedPath& file,
                 Diagnostics& diagnostics) {
  for (const Box& slab : start.slabs()) {
    const auto cells = start.read(slab).as<const double>();
    const auto map = body.cells(slab);
    for (std::int64_t row = 0; row < slab.rows(); ++row) {
      for (Cell cell = slab.start_of_row(row); cell.x < slab.width; ++cell.x) {
        if (!std::isnan(cells[cell]) || map->kind(body.layout().index(cell)).role != conduction::Role::free)
          continue;
        return diagnostics.add(
            file.where, fmt::format("cannot use {} as the start: it has no value for the solid cell at {}",
                                    display_path(file.path), cell_text(cell, start.grid())));
      }
    }
  }
}

class ConductionModel final : public Model {
 public:
  explicit ConductionModel(const Job& job) : job_(job), settings_(settings_of<ConductionSettings>(job)) {}

  [[nodiscard]] const SimulationSettings& settings() const override { return settings_; }

  [[nodiscard]] std::vector<Shape> shapes() const override {
    std::vector<Shape> all;
    all.reserve(settings_.problem.regions.size() + settings_.problem.heaters.size() +
                settings_.problem.parts.size());
    for (const auto& region : settings_.problem.regions) all.push_back(region.place.shape);
    for (const auto& heater : settings_.problem.heaters) all.push_back(heater.place.shape);
    for (const auto& part : settings_.problem.parts) all.push_back(part.place.shape);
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
    for (const auto& heater : solid_.value().problem.heaters) {
      if (heater.kind == conduction::HeaterKind::temperature) add(heater.value);
    }
    for (const conduction::Condition& surface : solid_.value().problem.surfaces) {
      if (surface.fixes_temperature()) add(surface.value);
      if (surface.radiates()) add(surface.surroundings.value().radiant_ambient);
    }
    return all;
  }

  [[nodiscard]] std::uint64_t stepping_bytes(int /*members*/) const override {
    return conduction::Simulation::device_bytes(settings_.grid, settings_.method,
                                                settings_.problem.is_cubic(),
                                                settings_.problem.is_nonlinear()) +
           peak_bytes();
  }
  [[nodiscard]] std::uint64_t host_bytes(bool is_divided) const override {
    return is_divided ? 0
                      : conduction::Simulation::host_bytes(settings_.grid, settings_.method) + peak_bytes();
  }

  [[nodiscard]] std::string why_not_divisible() const override {
    return is_steady() ? "a steady job" : settings_.method == Method::implicit_steps ? "an implicit job" : "";
  }

  [[nodiscard]] std::optional<double> time_step() const override {
    return is_steady() ? std::nullopt : std::optional(settings_.time_step);
  }

  void check_cells(int parts, Diagnostics& diagnostics) const override {
    std::optional<config::Tables> tables;
    try {
      tables.emplace(*job_.resolved, std::identity{});
      if (!tables->empty()) config::problem_with(*job_.resolved, settings_.mesh(), *tables);
    } catch (const config::BadTable& mistake) {
      return diagnostics.add(mistake.where, mistake.what());
    }
    const auto& problem = settings_.problem;
    const std::vector<conduction::Material> materials = problem.materials();
    const std::size_t kinds = std::set(materials.begin(), materials.end()).size();
    conduction::require_few_kinds(kinds);
    const bool has_power = std::ranges::count(problem.heaters, conduction::HeaterKind::power,
                                              &conduction::Heater<PlacedShape>::kind) != 0;
    if (!settings_.has_holes && problem.parts.empty() && !has_power && problem.beams.empty() &&
        kinds * (1 + problem.heaters.size()) <= conduction::kMostCellKinds - 2)
      return;
    if (parts == 1)
      require_host_memory(conduction::Layout(settings_.grid).cells() *
                          (sizeof(conduction::Code) + sizeof(int)));
    try {
      RegionMaker regions;
      const Solid solid(job_, *tables, regions, std::identity{}, parts);
      if (const auto* file = std::get_if<LocatedPath>(&settings_.initial);
          file != nullptr && settings_.has_holes)
        check_start(
            solid.body,
            make_start(settings_, regions, std::identity{}, std::max(parts, kFewestPartsToCheck)).field,
            *file, diagnostics);
      conduction::Beams(solid.body)
          .check_paths(settings_.timeline.seconds(is_steady() ? 0 : settings_.last_state()));
    } catch (const conduction::BeamAstray& mistake) {
      diagnostics.add(settings_.beams[mistake.beam].where, failure_text(settings_, mistake));
    } catch (const conduction::BadGeometry& mistake) {
      using enum conduction::BadGeometry::List;
      diagnostics.add(mistake.list == heaters  ? problem.heaters[mistake.index].place.where
                      : mistake.list == parts  ? problem.parts[mistake.index].place.where
                      : mistake.list == probes ? settings_.probe_places[mistake.index]
                                               : settings_.where,
                      mistake.what());
    }
  }

  void set_up(RegionMaker& regions, const FileNamer& locate, int parts) override {
    const config::Tables tables(*job_.resolved, locate);
    warnings_ = geometry_warnings(settings_, solid_.emplace(job_, tables, regions, locate, parts).body);
    if (settings_.method == Method::explicit_steps &&
        settings_.stable_step != conduction::stable_step(solid_->problem))
      throw std::runtime_error(
          "a table that limits the step was written after the job was read; run it again");
    if (!is_steady()) {
      std::ranges::move(start_warnings(*job_.resolved, settings_, locate), std::back_inserter(warnings_));
      std::ranges::move(table_warnings(*job_.resolved, tables, settings_.time_step),
                        std::back_inserter(warnings_));
      std::ranges::move(beam_warnings(settings_, solid_->problem), std::back_inserter(warnings_));
    }
    make_start_ = [this, &regions, locate, parts] {
      return make_start(settings_, regions, locate, parts).field;
    };
  }

  [[nodiscard]] std::vector<std::string> warnings() const override { return warnings_; }

  std::unique_ptr<Stepper> make_stepper(std::span<Model* const> /*batch*/,
                                        const RunContext& context) override {
    return make_conduction_stepper(solid_.value(), context);
  }

  [[nodiscard]] RunningTotals totals() const override {
    if (solid_.value().update_peaks) solid_.value().update_peaks();
    conduction::Totals copy = solid_.value().totals;
    RunningTotals kept{{}, copy.by_surface, solid_.value().peaks};
    for_each_total(copy, solid_.value().body.is_nonlinear(),
                   [&](const auto& total) { kept.whole.push_back(static_cast<double>(total)); });
    return kept;
  }

  void resume(const RunningTotals& kept) override {
    auto next = kept.whole.begin();
    for_each_total(solid_.value().totals, solid_.value().body.is_nonlinear(),
                   [&]<class Number>(Number& total) { total = static_cast<Number>(*next++); });
    solid_.value().totals.by_surface = kept.by_surface;
    solid_.value().peaks = kept.peaks;
  }

  [[nodiscard]] Drawing drawing() const override {
    Drawing drawing = settings_.drawing;
    drawing.marks_in = [&body = solid_.value().body, &surfaces = settings_.surfaces,
                        floating = static_cast<int>(drawing.fillings) - 1](const Box& box) {
      return [&body, &surfaces, floating, map = body.cells(box)](Cell cell) -> Drawing::Mark {
        const conduction::Code code = (*map)[body.layout().index(cell)];
        const conduction::Kind& kind = body.kind_by(code);
        if (kind.is_solid()) return {body.material_by(code).number, kind.source != 0};
        return {kind.surface < std::ssize(surfaces) ? surfaces[kind.surface].entry : floating};
      };
    };
    return drawing;
  }

  [[nodiscard]] std::vector<Field> derived_fields(const Field& temperatures,
                                                  std::int64_t state) const override {
    std::vector<Field> fields;
    for (int axis = 0; settings_.recording.has_heat_flux && axis < settings_.grid.dimensions(); ++axis) {
      fields.emplace_back(settings_.grid, Precision::float64,
                          [&solid = solid_.value(), &temperatures, state, axis](const Slab& slab) {
                            conduction::heat_flux(solid.body, axis,
                                                  temperatures.read(slab.box, 1).as<const double>(),
                                                  solid.values_at(state).data(), slab.as<double>());
                          });
    }
    if (settings_.recording.has_peak) fields.push_back(solid_.value().peaks.value_or(temperatures));
    return fields;
  }

  Conclusion conclude(const Field& last, const FieldSummary& summary) override {
    const Solid& solid = solid_.value();
    const std::vector<double> values = solid.values_at(settings_.last_state());
    const std::optional<Field> start = is_steady() ? std::nullopt : std::optional(make_start_());
    conduction::Measures measures(solid.body, solid.problem,
                                  settings_.timeline.seconds(settings_.last_state()));
    std::vector<double> probes(solid.probes.size());
    for (const Box& slab : last.slabs()) {
      const auto cells = last.read(slab, 1).as<const double>();
      measures.add(slab, cells);
      if (start) measures.add_change(start->read(slab).as<const double>(), cells);
      for (std::size_t number = 0; number < probes.size(); ++number) {
        if (slab.has(solid.probes[number].cell()))
          probes[number] = solid.probes[number].temperature_in(cells, values.data());
      }
    }
    Conclusion conclusion = conduction_results(settings_, solid.body, measures, solid.totals);
    conclusion.probes = std::move(probes);
    std::ranges::move(result_warnings(settings_, summary), std::back_inserter(conclusion.warnings));
    return conclusion;
  }

 private:
  [[nodiscard]] bool is_steady() const { return settings_.method == Method::steady; }
  [[nodiscard]] std::uint64_t peak_bytes() const {
    return settings_.recording.has_peak ? settings_.field_bytes() : 0;
  }

  const Job& job_;
  const ConductionSettings& settings_;
  std::optional<Solid> solid_;
  std::vector<std::string> warnings_;
  std::function<Field()> make_start_;
};

}  // namespace

const JobKind& conduction_kind() {
  static const SimulationKind kKind(
      {"conduction", "A simulation of real materials, in SI units.", config::conduction_section(),
       config::check_and_read_conduction},
      [](const Job& job) -> std::unique_ptr<Model> { return std::make_unique<ConductionModel>(job); },
      make_conduction_part, describe_conduction_results);
  return kKind;
}

}  // namespace gridkiln
