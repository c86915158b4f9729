#pragma once

#include "runner/job/kind.hpp"
#include "runner/jobs/simulation/model.hpp"

namespace gridkiln {

/// What `heat` and `conduction` share. Each adds its keys and its model.
class SimulationKind : public JobKind {
 public:
  [[nodiscard]] virtual std::unique_ptr<Model> make_model(const Job& job) const = 0;

  void prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view, CheckCache& cache,
               Diagnostics& diagnostics) const final;
  [[nodiscard]] Survey survey(const PlannedJob& planned, const PlanOptions& options) const final;
  void run(std::vector<Task> tasks, const RunContext& context) const final;
  [[nodiscard]] std::vector<std::string> output_folders() const final;
  [[nodiscard]] std::vector<std::string> fixed_outputs(const Json& section) const final;
  [[nodiscard]] report::SweepPictures sweep_pictures() const final;
  [[nodiscard]] bool have_same_values(const std::string& first, const std::string& second) const final;

  /// Takes all results for temperatures, so a kind with others describes those afterwards.
  void describe(const Job& job, Results& results) const override;
};

}  // namespace gridkiln
