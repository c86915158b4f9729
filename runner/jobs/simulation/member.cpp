#include "runner/jobs/simulation/member.hpp"

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/job/kind.hpp"
#include "runner/jobs/simulation/division/parts.hpp"
#include "runner/jobs/simulation/kind.hpp"
#include "runner/jobs/simulation/recording/extension.hpp"
#include "runner/jobs/simulation/recording/stored_field.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

bool is_recorded_often(const SimulationSettings& settings) {
  return settings.recording.frames || settings.recording.snapshots.count() > 1;
}

/// A large field is copied only if it is a plane, is recorded on the way, and leaves the host room.
bool is_worth_a_copy(const SimulationSettings& settings) {
  constexpr std::uint64_t kSmallField = 64 << 20;
  if (settings.field_bytes() <= kSmallField) return true;
  return !settings.grid.is_volume() && is_recorded_often(settings) &&
         settings.field_bytes() <= free_host_memory() / 4;
}

}  // namespace

Member::Member(Task task, std::unique_ptr<Model> model, const RunContext& context)
    : task_(task), model_(std::move(model)), settings_(model_->settings()), context_(context) {}

bool Member::open(bool is_alone, RegionMaker& regions) {
  try {
    Claim& claim = claim_.emplace(*task_.planned, context_);
    is_busy_ = !claim.acquire(is_alone);
    if (is_busy_) {
      *task_.outcome = Outcome::stopped;
      return false;
    }
    if (claim.extended_steps()) {
      extend_earlier_run(claim, task_.planned->identity, *model_, [&] {
        claim.copy_named_files();
        return first_state(regions).range;
      });
    } else if (is_finished_but_for_report(claim.folder().path(), claim.view(), context_.options.trust)) {
      if (!has_intact_report(claim.folder().path(), *claim.view().manifest)) mend_report(regions);
      claim.folder().remove_work();
      *task_.outcome = Outcome::done;
      return false;
    }
    set_up(is_alone, regions);
    return true;
  } catch (const std::exception& error) {
    fail(error);
    report_failure();
    return false;
  }
}

void Member::set_up(bool is_alone, RegionMaker& regions) {
  Claim& claim = claim_.value();
  const Identity& identity = task_.planned->identity;
  claim.begin();
  has_begun_ = true;
  Recorder::Setup setup{identity.job, sha256(identity.text())};
  if (is_alone && settings_.recording.frames) {
    constexpr std::uint64_t kMostForPlanes = 512 << 20;
    setup.frames_at_once = thread_count();
    setup.bytes_for_planes = std::min(kMostForPlanes, free_host_memory() / 8);
  }
  Recorder& recorder = recorder_.emplace(claim.folder(), claim.view(), *model_, std::move(setup));
  model_->set_up(regions, locate_, count_parts(settings_.grid, context_));
  for (const std::string& warning : model_->warnings()) log::warn("{}: {}", name(), warning);
  if (const auto resumed = recorder.resume()) {
    const auto& [checkpoint, cells] = *resumed;
    resumed_at_ = checkpoint.state;
    field_ = cells;
    model_->resume(checkpoint.totals);
    log::info("{}: resuming from {}", name(), settings_.recording.axes.moment(checkpoint.state));
  } else {
    const Start start = first_state(regions);
    field_ = start.field;
    recorder.start(start.range, disk_need(settings_));
  }
  has_copy_ = !is_alone || (!is_divided(settings_.grid, context_) && is_worth_a_copy(settings_));
  if (!has_copy_) return;
  constexpr std::uint64_t kWorthPinning = 1 << 20;
  const bool is_pinned = is_alone && is_recorded_often(settings_) && settings_.field_bytes() >= kWorthPinning;
  copies_.emplace(is_pinned ? place_for_transfers() : Place::host, nullptr);
  const Field copy = free_copy();
  field_->copy_to(copy.whole());
  field_ = copy;
}

/// With the range that frames have by default.
Start Member::first_state(RegionMaker& regions) {
  Start start = make_start(settings_, regions, locate_, count_parts(settings_.grid, context_));
  const std::vector<double> imposed = model_->imposed_temperatures();
  // A steady job makes no use of its start.
  if (settings_.recording.axes.is_steady && !imposed.empty()) start.range = {imposed[0], imposed[0]};
  for (const double temperature : imposed)
    start.range = {std::min(start.range[0], temperature), std::max(start.range[1], temperature)};
  return start;
}

Field Member::free_copy() {
  return {settings_.grid, settings_.precision, copies_.value().borrow(settings_.field_bytes())};
}

Place Member::place_for_transfers() const { return context_.device().is_gpu() ? Place::pinned : Place::host; }

void Member::upload(Stepper& stepper, int index) {
  const Field& given = field_.value();
  const Field first = has_copy_ ? given
                                : Field(
                                      settings_.grid, settings_.precision,
                                      [&](const Slab& slab) { given.copy_to(slab); }, place_for_transfers());
  if (!settings_.recording.axes.is_steady) {
    for (const Box& slab : first.slabs()) stepper.write(index, first.read(slab));
  }
  if (!has_copy_) field_ = stepper.field(index, settings_, place_for_transfers());
}

void Member::download(Stepper& stepper, int index) {
  if (!has_copy_) return;
  field_.reset();
  stepper.read(index, field_.emplace(free_copy()).whole());
}

std::string Member::make_report(const Field& last, FieldSummary summary, const Results& results,
                                std::span<const Record> records, report::Gathered& gathered) {
  Claim& claim = claim_.value();
  return report::simulation_page({name(), claim.folder().path(), claim.job_json(), settings_, last, summary,
                                  described(results), records, [&] { return model_->drawing(); }},
                                 gathered);
}

/// From the other outputs: a lost page must not cost hours of computing.
void Member::mend_report(RegionMaker& regions) {
  Claim& claim = claim_.value();
  const Recording& recording = settings_.recording;
  report::Gathered gathered(settings_);
  if (recording.axes.is_physical()) model_->set_up(regions, locate_, count_parts(settings_.grid, context_));
  gathered.frame_range = recording.range ? *recording.range : first_state(regions).range;
  const Field last = stored_field(claim.folder().path(kTemperatureFile), settings_.grid, settings_.precision,
                                  recording.snapshots.count() - 1);
  claim.replace_report(make_report(last, summarise(last), claim.view().manifest->results,
                                   claim.view().manifest->records, gathered));
  log::info("{}: wrote {} again", name(), display_path(claim.folder().path(kReportFile)));
}

Results Member::described(Results results) const {
  kind_of(*task_.planned->job).describe(*task_.planned->job, results);
  return results;
}

void Member::fail(const std::exception& error) {
  if (has_failed_.exchange(true)) return;
  error_ = cause_of(error);
  if (const auto* overflow = dynamic_cast<const NotFinite*>(&error)) overflow_ = *overflow;
}

void Member::report_failure() {
  if (overflow_ && recorder_) error_ = recorder_->earliest(*overflow_).what();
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
                 0, !overflow_ && !list_checkpoints(claim.folder().work_path()).empty());
  } catch (const std::exception& error) {
    log::debug("{}: the failure is not on record: {}", name(), error.what());
  }
}

void Member::write_results(double compute_seconds) {
  const Field& last = field_.value();
  const FieldSummary summary = summarise(last);
  const Conclusion conclusion = model_->conclude(last, summary);
  for (const std::string& warning : conclusion.warnings) log::warn("{}: {}", name(), warning);
  recorder_.value().add_probe_rows(std::array{settings_.last_state()}, conclusion.probes.data(), 0);
  Results results{
      {"", {{"min", summary.min}, {"max", summary.max}, {"mean", conclusion.mean.value_or(summary.mean)}}},
      {"probes"}};
  for (std::size_t index = 0; index < conclusion.probes.size(); ++index)
    results.back().values.push_back({settings_.recording.probe_names[index], conclusion.probes[index]});
  results.insert(results.end(), conclusion.more.begin(), conclusion.more.end());
  recorder_.value().finish(last, summary);
  Claim& claim = claim_.value();
  std::vector<std::string> warnings = model_->warnings();
  warnings.insert(warnings.end(), conclusion.warnings.begin(), conclusion.warnings.end());
  const std::vector<Record> records{{.outputs = recorder_.value().outputs()}, claim.warnings(warnings)};
  claim.finish([&] { return make_report(last, summary, results, records, recorder_.value().for_report()); },
               records, results, compute_seconds);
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
