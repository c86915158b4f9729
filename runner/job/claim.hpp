#pragma once

#include "runner/job/kind.hpp"
#include "runner/job/run_context.hpp"

namespace gridkiln {

/// Why a job may not use a stale or foreign folder, and what to do about it.
std::string refusal(const Job& job, const Ownership& ownership, const ExtensionChance& chance,
                    bool wants_to_extend);

/// False if the run is stopped first.
bool wait_for_lock(OutputFolder& folder, bool shared, const StopControl& stop);

/// A job's hold on its output folder.
class Claim {
 public:
  Claim(const PlannedJob& planned, const RunContext& context);

  /// Takes the lock, and under --force clears another job's work. Returns false if another run has the
  /// folder, and `waits` is false or this run is stopped first. Throws if the folder is another job's.
  bool acquire(bool waits);

  /// Under --extend, those of the earlier job whose folder was acquired. Call `look_again` once that has been
  /// made ready for this one.
  [[nodiscard]] std::optional<std::int64_t> extended_steps() const { return extended_steps_; }
  void look_again() { view_ = std::make_shared<const FolderView>(inspect_folder(folder_.path())); }

  /// Takes the view without the lock, and so without a write, if the folder is this job's, has its manifest,
  /// and is as it was when planned. `acquire` must still come before any change, and may renew the view.
  bool look_at_finished();
  [[nodiscard]] bool is_held() const { return is_held_; }

  [[nodiscard]] OutputFolder& folder() { return folder_; }
  [[nodiscard]] const FolderView& view() const { return *view_; }
  [[nodiscard]] std::shared_ptr<const FolderView> shared_view() const { return view_; }

  /// Call before the folder changes. Records the identity, withdraws the manifest and the report, and
  /// copies the named files.
  void begin();
  /// The part of that which `copy_of` relies on.
  void copy_named_files();

  /// Where to read a named file once begun: its copy, which cannot change under the job.
  [[nodiscard]] std::string copy_of(const std::string& path) const {
    return folder_.path(planned_.identity.file(path).copy());
  }

  [[nodiscard]] Json job_json() const;

  /// The warnings of the job as a whole, for the report and `finish`: those of its plan, and `more`.
  [[nodiscard]] Record warnings(const std::vector<std::string>& more = {}) const;

  /// For a finished folder whose listed report is missing or damaged; needs no begin(). The manifest keeps
  /// all else that it says, and stays in place, so that after a kill only the report is redone.
  void replace_report(const std::string& page);

  /// Writes the report, unless a stranger's file has its name, and the manifest. `records` follow those of
  /// the identity and the named files.
  void finish(const std::function<std::string()>& make_report, const std::vector<Record>& records,
              const Results& results, double compute_seconds, bool keep_work = false);

 private:
  /// The manifest's entries for the identity and the named files.
  [[nodiscard]] std::vector<Record> own_records() const;
  void withdraw_report();

  const PlannedJob& planned_;
  const RunContext& context_;
  OutputFolder folder_;
  std::shared_ptr<const FolderView> view_;
  bool is_held_ = false;
  std::optional<std::int64_t> extended_steps_;
  std::string started_ = utc_now();
};

}  // namespace gridkiln
