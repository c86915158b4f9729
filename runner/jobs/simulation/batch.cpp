#include "runner/jobs/simulation/member.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/files/shared_syncs.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/progress.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {
namespace {

/// Steps are taken in slices of about this long; between them the run looks at signals and clocks.
constexpr double kSliceSeconds = 0.1;
constexpr std::size_t kMostSamplesInSlice = 1 << 20;

/// Stands in for the time of a checkpoint until one has been timed.
constexpr double kAssumedBytesPerSecond = 2e8;
constexpr double kAssumedSecondsPerFolder = 0.01;

std::string batch_name(std::span<Member* const> members) {
  if (members.size() == 1) return members[0]->name();
  return fmt::format("{} ({} points)", parent_of(members[0]->name()), members.size());
}

class Batch {
 public:
  Batch(std::span<Member* const> members, const RunContext& context)
      : members_(members),
        context_(context),
        settings_(members[0]->settings()),
        stepper_(members[0]->model().make_stepper(
            mapped(members, [](Member* member) { return &member->model(); }), context)),
        slice_(stepper_->best_stride()),
        checkpoint_cost_(static_cast<double>(members.size()) *
                         (static_cast<double>(settings_.field_bytes()) / kAssumedBytesPerSecond +
                          kAssumedSecondsPerFolder)) {}

  void run() {
    const std::int64_t start = members_[0]->resumed_at().value_or(0);
    for (int index = 0; index < std::ssize(members_); ++index) members_[index]->upload(*stepper_, index);
    stepper_->start(start);
    if (!members_[0]->resumed_at()) record_if_due();

    const std::int64_t steps = settings_.steps - stepper_->steps_taken();
    const Stopwatch clock;
    const bool is_complete = step_to_the_end();
    const double seconds = clock.seconds();
    if (is_complete && steps > 0) record_if_due();
    wait_for_writing();
    if (!is_complete) {
      for (Member* member : members_) member->stop(stepper_->state());
      return;
    }
    if (steps > 0 && !all_failed()) log::info("{}: {}", batch_name(members_), describe_work(steps, seconds));
    for_each_sharing_syncs(members_[0]->folder(), std::ssize(members_),
                           [&](std::int64_t index) { members_[index]->finish(seconds); });
  }

 private:
  [[nodiscard]] std::string describe_work(std::int64_t steps, double seconds) const {
    if (settings_.recording.axes.is_steady) return "solved in " + duration_text(seconds);
    return fmt::format("{} steps in {}, {}", steps, duration_text(seconds),
                       with_prefix(static_cast<double>(steps) * cells_a_step() / seconds, "cell/s"));
  }

  [[nodiscard]] bool is_at_the_end() const { return stepper_->state() == settings_.last_state(); }
  [[nodiscard]] bool all_failed() const { return std::ranges::all_of(members_, &Member::has_failed); }
  [[nodiscard]] double cells_a_step() const {
    return static_cast<double>(settings_.grid.cells()) * static_cast<double>(members_.size());
  }

  /// False after a stop. Leaves the last state unrecorded.
  bool step_to_the_end() {
    Progress progress(
        {batch_name(members_), stepper_->steps_taken(), settings_.steps, "steps", "cell", cells_a_step()});
    Stopwatch since_checkpoint;
    while (!is_at_the_end() && !all_failed()) {
      const Stopwatch round;
      progress.add(take_slice());
      if (is_at_the_end()) break;
      record_if_due();
      // Twice the last round, since slices grow.
      const bool stops = context_.stop.should_stop(2 * round.seconds() + checkpoint_cost_, true);
      const bool is_due = stops || since_checkpoint.seconds() >= context_.checkpoint_seconds;
      if (is_due && !settings_.recording.axes.is_steady) {
        checkpoint();
        since_checkpoint = {};
      }
      if (stops) return false;
    }
    return true;
  }

  /// Returns the number of steps.
  std::int64_t take_slice() {
    const std::int64_t from = stepper_->state();
    const std::int64_t steps_before = stepper_->steps_taken();
    std::int64_t to =
        std::min(stepper_->state_after(slice_), next_recorded_state(settings_.recording, from + 1));
    const std::size_t probes = settings_.recording.probe_names.size();
    const std::size_t stride = probes * members_.size();
    std::vector<std::int64_t> sampled;
    const Schedule& schedule = settings_.recording.probes;
    for (std::int64_t index = schedule.count_before(from); probes > 0 && schedule[index] < to; ++index) {
      if (sampled.size() * stride >= kMostSamplesInSlice && schedule[index] > from) {
        to = schedule[index];
        break;
      }
      sampled.push_back(schedule[index]);
    }

    const Stopwatch clock;
    const std::vector<double> values = stepper_->advance(to, sampled);
    const double seconds = clock.seconds();
    const std::int64_t steps = stepper_->steps_taken() - steps_before;
    if (seconds < kSliceSeconds / 2 && steps == slice_) slice_ *= 2;
    if (seconds > kSliceSeconds * 2 && slice_ > stepper_->best_stride()) slice_ /= 2;

    if (!sampled.empty()) {
      for_each_member(false, [&](std::int64_t index, Recorder& recorder, Field& /*field*/) {
        recorder.add_probe_rows(sampled, &values[index * probes], stride);
      });
    }
    return steps;
  }

  template <class Action>
  void for_each_member(bool syncs, Action action) {
    const auto attempt = [&](std::int64_t index) {
      members_[index]->attempt([&](Recorder& recorder, Field& field) { action(index, recorder, field); });
    };
    if (syncs) return for_each_sharing_syncs(members_[0]->folder(), std::ssize(members_), attempt);
    parallel_for(std::ssize(members_), attempt);
  }

  void wait_for_writing() {
    if (writing_.valid()) writing_.get();
  }

  void download() {
    wait_for_writing();
    if (std::exchange(downloaded_, stepper_->state()) == stepper_->state()) return;
    for (int index = 0; index < std::ssize(members_); ++index) members_[index]->download(*stepper_, index);
  }

  /// Copies are written to the files while the next steps are taken.
  void record_if_due() {
    const std::int64_t state = stepper_->state();
    if (next_recorded_state(settings_.recording, state) != state) return;
    download();
    const auto write = [this, state] {
      const std::optional<Schedule>& frames = settings_.recording.frames;
      for_each_member(frames && frames->has(state), [&](std::int64_t /*index*/, Recorder& recorder,
                                                        Field& field) { recorder.record(state, field); });
    };
    // With one CPU for both, a second thread gains nothing.
    if (!members_[0]->has_copy() || (thread_count() == 1 && !context_.device().is_gpu())) return write();
    writing_ = std::async(std::launch::async, write);
  }

  void checkpoint() {
    const Stopwatch clock;
    download();
    for_each_member(true, [&](std::int64_t /*index*/, Recorder& recorder, Field& field) {
      recorder.checkpoint(stepper_->state(), field);
    });
    checkpoint_cost_ = clock.seconds();
    if (all_failed()) return;
    context_.stop.note_progress();
    log::debug("{}: checkpoint at {} took {:f} s", batch_name(members_),
               settings_.recording.axes.moment(stepper_->state()), checkpoint_cost_);
  }

  std::span<Member* const> members_;
  const RunContext& context_;
  const SimulationSettings& settings_;  // the first member's, for what all share
  std::unique_ptr<Stepper> stepper_;
  std::int64_t slice_;
  double checkpoint_cost_;
  std::int64_t downloaded_ = -1;
  std::future<void> writing_;
};

}  // namespace

void run_batch(std::span<Member* const> members, const RunContext& context) {
  try {
    Batch(members, context).run();
  } catch (const std::exception& error) {
    for (Member* member : members) {
      member->fail(error);
      member->finish(0);
    }
  }
}

}  // namespace gridkiln
