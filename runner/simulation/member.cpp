#include "runner/simulation/member.hpp"

#include "runner/io/json_text.hpp"
#include "runner/io/paths.hpp"
#include "runner/simulation/planning.hpp"
#include "runner/system/log.hpp"
#include "runner/system/units.hpp"

namespace gridkiln {

Member::Member(SimulationTask task, const RunContext& context)
    : task_(task),
      model_(make_model(*task.planned->job)),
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
    if (is_finished(claim.folder().path(), claim.view())) {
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
  const FileNamer locate = [&](const std::string& path) { return claim.copy_of(path); };
  model_->set_up(regions, locate);
  if (const std::optional<Checkpoint> checkpoint = recorder.resume(field_, model_->tallies().size())) {
    resumed_at_ = checkpoint->state;
    model_->resume(checkpoint->tallies);
    log::info(name() + ": resuming from " + settings_.recording.axes.moment(checkpoint->state));
    return;
  }
  TemperatureRange range = fill_start(settings_, regions, locate, field_);
  for (const double temperature : model_->imposed_temperatures())
    range = {std::min(range[0], temperature), std::max(range[1], temperature)};
  recorder.start(range, snapshot_bytes(settings_));
}

void Member::fail(const std::exception& error) {
  if (has_failed_.exchange(true)) return;
  error_ = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of host memory" : error.what();
  may_go_on_ = dynamic_cast<const NotFinite*>(&error) == nullptr;
}

void Member::report_failure() {
  log::error(name() + ": " + error_);
  *task_.outcome = Outcome::failed;
  if (!has_begun_) return;
  try {
    Claim& claim = claim_.value();
    // Whatever an earlier try left must stay on record, so that it can be replaced.
    std::vector<Record> records{{.outputs = recorder_ ? recorder_->outputs() : std::vector<FileDigest>{}}};
    recorder_.reset();
    records.push_back({.input = {".", ""}, .error = error_});
    claim.finish(records, "{}", 0, may_go_on_ && !list_checkpoints(claim.folder().work_path()).empty());
  } catch (const std::exception& error) {
    log::debug(name() + ": the failure is not on record: " + error.what());
  }
}

void Member::write_results(double compute_seconds) {
  const FieldSummary summary = summarise(field_);
  const Conclusion conclusion = model_->conclude(field_);
  recorder_.value().add_probe_rows(std::array{settings_.last_state()}, conclusion.probes.data(), 0);
  std::string probes;
  for (std::size_t index = 0; index < conclusion.probes.size(); ++index) {
    probes += (index == 0 ? "" : ",") + json_string(settings_.recording.probe_names[index]) + ":" +
              number_text(conclusion.probes[index]);
  }
  recorder_.value().finish(field_, summary);
  const std::vector<FileDigest> outputs = recorder_.value().outputs();
  const std::string results = R"({"min":)" + number_text(summary.min) + R"(,"max":)" +
                              number_text(summary.max) + R"(,"mean":)" + number_text(summary.mean) +
                              R"(,"probes":{)" + probes + "}" + conclusion.more_results + "}";
  claim_.value().finish({{.outputs = outputs}}, results, compute_seconds);
}

void Member::finish(double compute_seconds) {
  attempt([&](Recorder& /*recorder*/, Field& /*field*/) { write_results(compute_seconds); });
  if (has_failed_) return report_failure();
  *task_.outcome = Outcome::done;
  context_.stop.note_progress();
  (task_.planned->job->sweep ? log::debug
                             : log::info)(name() + ": wrote " + display_path(task_.planned->job->output));
}

void Member::stop(std::int64_t state) {
  if (has_failed_) return report_failure();
  *task_.outcome = Outcome::stopped;
  const Axes& axes = settings_.recording.axes;
  const std::string goal =
      axes.is_physical() ? axes.moment(settings_.last_state()) : std::to_string(settings_.steps);
  (task_.planned->job->sweep ? log::debug : log::info)(
      name() + (axes.is_steady ? ": stopped before the solution"
                               : ": saved at " + axes.moment(state) + " of " + goal));
}

}  // namespace gridkiln
