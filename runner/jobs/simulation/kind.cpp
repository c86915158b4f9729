#include "runner/jobs/simulation/kind.hpp"

#include "runner/jobs/simulation/division/part.hpp"
#include "runner/jobs/simulation/page/field_figure.hpp"

namespace gridkiln {

std::unique_ptr<Model> make_model(const Job& job) {
  return dynamic_cast<const SimulationKind&>(kind_of(job)).make_model(job);
}

std::unique_ptr<ranks::Worker> SimulationKind::make_worker(ranks::World& world, Device device) const {
  return make_part_(world, device);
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

void SimulationKind::describe(const Job& job, Results& results) const {
  const std::string unit = report::temperature_symbol(settings_of<SimulationSettings>(job).recording.axes);
  for (ResultGroup& group : results) {
    group.title = group.key.empty() ? "temperature" : group.key;
    for (Result& result : group.values) result.unit = unit;
  }
  if (describe_others_ != nullptr) describe_others_(job, results);
}

}  // namespace gridkiln
