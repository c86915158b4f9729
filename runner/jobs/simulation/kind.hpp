#pragma once

#include "runner/job/kind.hpp"
#include "runner/jobs/simulation/model.hpp"
#include "runner/store/disk_space.hpp"

namespace gridkiln {

class Part;

/// What `heat` and `conduction` share. Each adds its keys and its model.
class SimulationKind final : public JobKind {
 public:
  using ModelMaker = std::unique_ptr<Model> (*)(const Job& job);
  /// For a kind whose results are not all temperatures.
  using Describer = void (*)(const Job& job, Results& results);
  using PartMaker = std::unique_ptr<Part> (*)(ranks::World& world, Device device);
  SimulationKind(Section section, ModelMaker maker, PartMaker part_maker, Describer describer = nullptr)
      : JobKind(std::move(section)), make_model(maker), make_part_(part_maker), describe_others_(describer) {}

  /// Checks masks and start files against the grid, the model's limits, and for strangers' files in the way.
  void prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view, CheckCache& cache,
               Diagnostics& diagnostics) const override;
  [[nodiscard]] Survey survey(const PlannedJob& planned, const PlanOptions& options) const override;
  [[nodiscard]] const char* extensible_key() const override {
    return type->child("steps") != nullptr ? "steps" : nullptr;
  }
  [[nodiscard]] std::int64_t steps_saved(const std::string& folder) const override {
    return newest_checkpoint_state(folder + "/" + kWorkFolder);
  }
  void preview(const Job& job, const std::string& stem) const override;
  /// Skips the simulations that are done, and runs the rest in batches of the same shape.
  void run(std::vector<Task> tasks, const RunContext& context) const override;
  [[nodiscard]] std::string why_not_divisible(const Job& job) const override {
    return make_model(job)->why_not_divisible();
  }
  [[nodiscard]] std::unique_ptr<ranks::Worker> make_worker(ranks::World& world, Device device) const override;

  [[nodiscard]] std::vector<std::string> output_folders() const override;
  [[nodiscard]] std::vector<std::string> fixed_outputs(const Json& section) const override;
  [[nodiscard]] report::SweepPictures sweep_pictures() const override;
  [[nodiscard]] bool have_same_values(const std::string& first, const std::string& second) const override;
  void describe(const Job& job, Results& results) const override;

  const ModelMaker make_model;

 private:
  PartMaker make_part_;
  Describer describe_others_;
};

DiskNeed disk_need(const SimulationSettings& settings);

}  // namespace gridkiln
