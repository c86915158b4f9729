#include "runner/jobs/simulation/member.hpp"

#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/job/kind.hpp"
#include "runner/jobs/simulation/kind.hpp"
#include "runner/jobs/simulation/recording/temperature_file.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {

Member::Member(Task task, std::unique_ptr<Model> model, const RunContext& context)
    : task_(task),
      model_(std::move(model)),
      settings_(model_->settings()),
      context_(context),
      field_(settings_.grid, settings_.precision) {}

bool Member::open(bool waits, RegionMaker& regions, int frames_at_once) {
  try {
    Claim& claim = claim_.emplace(*task_.planned, context_);
    is_busy_ = !claim.acquire(waits);
    if (is_busy_) {
      *task_.outcome = Outcome::stopped;
      return false;
    }
    if (is_finished_but_for_report(claim.folder().path(), claim.view(), context_.options.trust)) {
      if (!has_intact_report(claim.folder().path(), *claim.view().manifest)) mend_report(regions);
      claim.folder().remove_work();
      *task_.outcome = Outcome::done;
      return false;
    }
    set_up(regions, frames_at_once);
    return true;
  } catch (const std::exception& error) {
    fail(error);
    report_failure();
    return false;
  }
}

void Member::set_up(RegionMaker& regions, int frames_at_once) {
  Claim& claim = claim_.value();
  const Identity& identity = task_.planned->identity;
  claim.begin();
  has_begun_ = true;
  Recorder& recorder =
      recorder_.emplace(claim.folder(), claim.view(),
                        Recorder::Setup{settings_.recording, settings_.grid, settings_.precision,
                                        identity.job, sha256(identity.text()), frames_at_once});
  model_->set_up(regions, locate_);
  if (const std::optional<Checkpoint> checkpoint = recorder.resume(field_, model_->totals().size())) {
    resumed_at_ = checkpoint->state;
    model_->resume(checkpoint->totals);
    log::info("{}: resuming from {}", name(), settings_.recording.axes.moment(checkpoint->state));
    return;
  }
  recorder.start(fill_first_state(regions), disk_need(settings_));
}

/// Returns the range that frames have by default.
TemperatureRange Member::fill_first_state(RegionMaker& regions) {
  TemperatureRange range = fill_start(settings_, regions, locate_, field_);
  for (const double temperature : model_->imposed_temperatures())
    range = {std::min(range[0], temperature), std::max(range[1], temperature)};
  return range;
}

/// From the other outputs: a lost page must not cost hours of computing.
void Member::mend_report(RegionMaker& regions) {
  Claim& claim = claim_.value();
  const Recording& recording = settings_.recording;
  report::Gathered gathered(recording);
  gathered.frame_range = recording.range ? *recording.range : fill_first_state(regions);
  read_snapshot(claim.folder().path(kTemperatureFile), recording.snapshots.count() - 1, field_);
  claim.replace_report(report::simulation_page(
      {name(), claim.folder().path(), claim.job_json(), settings_, field_, summarise(field_),
       described(claim.view().manifest->results), claim.view().manifest->records},
      gathered));
  log::info("{}: wrote {} again", name(), display_path(claim.folder().path(kReportFile)));
}

Results Member::described(Results results) const {
  kind_of(*task_.planned->job).describe(*task_.planned->job, results);
  return results;
}

void Member::fail(const std::exception& error) {
  if (has_failed_.exchange(true)) return;
  error_ = cause_of(error);
  may_go_on_ = dynamic_cast<const NotFinite*>(&error) == nullptr;
}

void Member::report_failure() {
  log::error("{}: {}", name(), error_);
  *task_.outcome = Outcome::failed;
  if (!has_begun_) return;
  try {
    Claim& claim = claim_.value();
    // Whatever an earlier try left must stay on record, so that it can be replaced.
    std::vector<Record> records{{.outputs = recorder_ ? recorder_->outputs() : std::vector<FileDigest>{}}};
    recorder_.reset();
    records.push_back({.input = {".", ""}, .error = error_});
    records.push_back(claim.warnings());
    claim.finish([&] { return report::failure_page(name(), claim.job_json(), error_, records); }, records, {},
                 0, may_go_on_ && !list_checkpoints(claim.folder().work_path()).empty());
  } catch (const std::exception& error) {
    log::debug("{}: the failure is not on record: {}", name(), error.what());
  }
}

void Member::write_results(double compute_seconds) {
  const FieldSummary summary = summarise(field_);
  const Conclusion conclusion = model_->conclude(field_);
  for (const std::string& warning : conclusion.warnings) log::warn("{}: {}", name(), warning);
  recorder_.value().add_probe_rows(std::array{settings_.last_state()}, conclusion.probes.data(), 0);
  Results results{{"", {{"min", summary.min}, {"max", summary.max}, {"mean", summary.mean}}}, {"probes"}};
  for (std::size_t index = 0; index < conclusion.probes.size(); ++index)
    results.back().values.push_back({settings_.recording.probe_names[index], conclusion.probes[index]});
  results.insert(results.end(), conclusion.more.begin(), conclusion.more.end());
  recorder_.value().finish(field_, summary);
  Claim& claim = claim_.value();
  const std::vector<Record> records{{.outputs = recorder_.value().outputs()},
                                    claim.warnings(conclusion.warnings)};
  const auto make_report = [&] {
    return report::simulation_page({name(), claim.folder().path(), claim.job_json(), settings_, field_,
                                    summary, described(results), records},
                                   recorder_.value().for_report());
  };
  claim.finish(make_report, records, results, compute_seconds);
}

void Member::finish(double compute_seconds) {
  attempt([&](Recorder& /*recorder*/, Field& /*field*/) { write_results(compute_seconds); });
  if (has_failed_) return report_failure();
  *task_.outcome = Outcome::done;
  context_.stop.note_progress();
  (task_.planned->job->sweep ? log::debug : log::info)("{}: wrote {}", name(),
                                                       display_path(task_.planned->job->output));
}

void Member::stop(std::int64_t state) {
  if (has_failed_) return report_failure();
  *task_.outcome = Outcome::stopped;
  const Axes& axes = settings_.recording.axes;
  const std::string goal =
      axes.is_physical() ? axes.moment(settings_.last_state()) : std::to_string(settings_.steps);
  (task_.planned->job->sweep ? log::debug : log::info)(
      "{}", name() + (axes.is_steady ? ": stopped before the solution"
                                     : ": saved at " + axes.moment(state) + " of " + goal));
}

}  // namespace gridkiln
