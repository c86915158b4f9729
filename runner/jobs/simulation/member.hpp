#pragma once

#include <atomic>
#include <span>

#include "runner/job/claim.hpp"
#include "runner/jobs/simulation/model.hpp"
#include "runner/jobs/simulation/recording/recorder.hpp"

namespace gridkiln {

/// One simulation of a batch: its folder, its field, and its outcome.
/// A member that fails drops out, and the others go on.
class Member {
 public:
  Member(Task task, std::unique_ptr<Model> model, const RunContext& context);

  /// Takes the folder, and resumes or sets up the start. False if there is nothing to run: the outcome is
  /// set then, or `is_busy()` says that another run has the folder. Only a member that is alone waits for it.
  bool open(bool is_alone, RegionMaker& regions);
  [[nodiscard]] bool is_busy() const { return is_busy_; }

  /// Does `action(recorder, field)` unless the member has failed, and fails it if that throws.
  template <class Action>
  void attempt(Action action) {
    try {
      if (!has_failed_) action(recorder_.value(), field_.value());
    } catch (const std::exception& error) {
      fail(error);
    }
  }

  void fail(const std::exception& error);
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  /// Each writes the manifest, or for a stop leaves the folder as it is, and sets the outcome.
  void finish(double compute_seconds);
  void stop(std::int64_t state);

  [[nodiscard]] const SimulationSettings& settings() const { return settings_; }
  [[nodiscard]] const std::string& name() const { return task_.planned->job->name; }
  [[nodiscard]] const std::string& folder() const { return task_.planned->job->output; }
  [[nodiscard]] Model& model() { return *model_; }
  [[nodiscard]] std::optional<std::int64_t> resumed_at() const { return resumed_at_; }

  /// Whether it has a copy of the field on the host, which can be recorded while the next steps are taken.
  /// Without one it reads the stepper, and only on the stepper's thread.
  [[nodiscard]] bool has_copy() const { return has_copy_; }
  /// Gives the stepper, which must outlive the run, the first state as its member `index`.
  void upload(Stepper& stepper, int index);
  /// Brings its copy up to date.
  void download(Stepper& stepper, int index);

 private:
  void set_up(bool is_alone, RegionMaker& regions);
  [[nodiscard]] Place place_for_transfers() const;
  Field free_copy();
  Start first_state(RegionMaker& regions);
  void mend_report(RegionMaker& regions);
  [[nodiscard]] Results described(Results results) const;
  [[nodiscard]] std::string make_report(const Field& last, FieldSummary summary, const Results& results,
                                        std::span<const Record> records, report::Gathered& gathered);
  void write_results(double compute_seconds);
  void report_failure();

  Task task_;
  std::unique_ptr<Model> model_;
  const SimulationSettings& settings_;
  const RunContext& context_;
  std::optional<Claim> claim_;
  FileNamer locate_ = [this](const std::string& path) { return claim_.value().copy_of(path); };
  bool has_begun_ = false;
  bool is_busy_ = false;
  std::optional<Recorder> recorder_;
  std::optional<Field> field_;
  bool has_copy_ = false;
  std::optional<MemoryPool> copies_;  // frames that are being drawn keep earlier ones
  std::optional<std::int64_t> resumed_at_;
  std::atomic<bool> has_failed_ = false;
  std::string error_;
  std::optional<NotFinite> overflow_;  // after which no checkpoint is of use
};

/// Runs open members that can share a batch and start from the same state, to their end or to a stop.
void run_batch(std::span<Member* const> members, const RunContext& context);

}  // namespace gridkiln
