#include "runner/jobs/simulation/kind.hpp"

#include "runner/jobs/simulation/compare.hpp"
#include "runner/jobs/simulation/driver.hpp"
#include "runner/jobs/simulation/page/field_figure.hpp"
#include "runner/jobs/simulation/planning.hpp"
#include "runner/jobs/simulation/recording/frames.hpp"
#include "runner/jobs/simulation/recording/probe_table.hpp"
#include "runner/jobs/simulation/recording/temperature_file.hpp"

namespace gridkiln {

std::unique_ptr<Model> make_model(const Job& job) {
  return dynamic_cast<const SimulationKind&>(*job.kind).make_model(job);
}

void SimulationKind::prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view,
                             CheckCache& cache, Diagnostics& diagnostics) const {
  check_simulation(planned, *view, cache, diagnostics);
}

Survey SimulationKind::survey(const PlannedJob& planned, const PlanOptions& options) const {
  return survey_simulation(planned, options);
}

void SimulationKind::run(std::vector<Task> tasks, const RunContext& context) const {
  run_simulations(std::move(tasks), context);
}

std::vector<std::string> SimulationKind::output_folders() const { return {kFramesFolder}; }

std::vector<std::string> SimulationKind::fixed_outputs(const Json& section) const {
  if (!section.contains("probes") || section["probes"].empty()) return {kTemperatureFile, kFinalImage};
  return {kTemperatureFile, kFinalImage, kProbesFile};
}

report::SweepPictures SimulationKind::sweep_pictures() const {
  return {report::Html().add("Each picture has its own point's colour range, and leads to its report."),
          kFinalImage};
}

bool SimulationKind::have_same_values(const std::string& first, const std::string& second) const {
  return have_same_recording(first, second);
}

void SimulationKind::describe(const Job& job, Results& results) const {
  const std::string unit = report::temperature_symbol(settings_of<SimulationSettings>(job).recording.axes);
  for (ResultGroup& group : results) {
    group.title = group.key.empty() ? "temperature" : group.key;
    for (Result& result : group.values) result.unit = unit;
  }
}

}  // namespace gridkiln
