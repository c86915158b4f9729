#include "runner/jobs/image/kind.hpp"

#include "runner/base/files/search.hpp"
#include "runner/formats/image/image_compare.hpp"
#include "runner/jobs/image/driver.hpp"
#include "runner/jobs/image/keys.hpp"
#include "runner/jobs/image/planning.hpp"

namespace gridkiln {
namespace {

class ImageKind final : public JobKind {
 public:
  [[nodiscard]] const char* name() const override { return "image"; }
  [[nodiscard]] const char* help() const override { return "A filter chain over many image files."; }
  [[nodiscard]] config::TypePtr type() const override { return config::image_section(); }
  [[nodiscard]] bool is_in_identity(std::string_view key) const override {
    return key != "inputs" && key != "exclude";
  }

  std::shared_ptr<const Settings> read(const config::Node& section, Diagnostics& diagnostics) const override {
    return config::check_and_read_image(section, diagnostics);
  }

  [[nodiscard]] std::vector<LocatedPath> places_searched(const Job& job) const override {
    if (job.frozen_inputs) return {};
    std::vector<LocatedPath> places = settings_of<ImageSettings>(job).inputs;
    for (LocatedPath& place : places) place.path = fixed_part(place.path);
    return places;
  }

  [[nodiscard]] bool decodes_files(const Job& /*job*/) const override { return true; }

  void prepare(PlannedJob& planned, const std::shared_ptr<const FolderView>& view, CheckCache& cache,
               Diagnostics& diagnostics) const override {
    planned.has_items = true;
    planned.view = view;
    check_image_job(planned, cache, diagnostics);
  }

  [[nodiscard]] Survey survey(const PlannedJob& planned, const PlanOptions& options) const override {
    return survey_image_job(planned, options);
  }

  void run(std::vector<Task> tasks, const RunContext& context) const override {
    for (const Task& task : tasks) {
      if (!context.stop.should_stop()) *task.outcome = run_image_job(*task.planned, context);
    }
  }

  void run_new_items(const PlannedJob& planned, const RunContext& context) const override {
    filter_new_files(planned, context);
  }
  void remember_check(const PlannedJob& planned, const RunContext& context) const override {
    mark_batch_checked(planned, context);
  }

  [[nodiscard]] std::vector<std::string> output_folders() const override { return {kImagesFolder}; }

  [[nodiscard]] bool have_same_values(const std::string& first, const std::string& second) const override {
    return format_by_extension(first) != nullptr && have_same_pixels(first, second);
  }

  /// nvJPEG's arithmetic is NVIDIA's, and may differ from one kind of card to the next.
  [[nodiscard]] std::string why_not_comparable(const Record& stored, const Record& fresh,
                                               bool is_same_gpu) const override {
    const bool may_differ =
        !fresh.codec.empty() && stored.codec != "cpu" && (stored.codec != fresh.codec || !is_same_gpu);
    return may_differ ? "it was coded by nvJPEG, and the same kind of GPU is needed" : "";
  }
};

}  // namespace

const JobKind& image_kind() {
  static const ImageKind kKind;
  return kKind;
}

}  // namespace gridkiln
