#pragma once

#include "runner/job/kind.hpp"
#include "runner/jobs/image/settings.hpp"

namespace gridkiln {

/// The outputs that each input has, in the order of the chain.
std::vector<Save> saves_of(const ImageSettings& settings);

/// Relative to the output folder.
std::string output_name(const Save& save, const std::string& item);

class ImageKind final : public JobKind {
 public:
  using JobKind::JobKind;

  [[nodiscard]] std::vector<LocatedPath> places_searched(const Job& job) const override;
  [[nodiscard]] bool decodes_files(const Job& /*job*/) const override { return true; }
  /// Finds the inputs, and checks that no two share an output and that no stranger's file stands in the way.
  void prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view, CheckCache& cache,
               Diagnostics& diagnostics) const override;
  [[nodiscard]] Survey survey(const PlannedJob& planned, const PlanOptions& options) const override;

  /// Filters the new inputs, then checks the others and redoes those that need it. A bad file fails alone.
  void run(std::vector<Task> tasks, const RunContext& context) const override;
  void run_new_items(const PlannedJob& planned, const RunContext& context) const override;
  void remember_check(const PlannedJob& planned, const RunContext& context) const override;

  [[nodiscard]] std::vector<std::string> output_folders() const override { return {kImagesFolder}; }
  [[nodiscard]] bool have_same_values(const std::string& first, const std::string& second) const override;
  [[nodiscard]] std::string why_not_comparable(const Record& stored, const Record& fresh,
                                               bool is_same_gpu) const override;
};

const JobKind& image_kind();

}  // namespace gridkiln
