#include "runner/jobs/image/kind.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <ranges>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/crash_guard.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/progress.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/units.hpp"
#include "runner/jobs/image/agenda.hpp"
#include "runner/jobs/image/filter_pool.hpp"
#include "runner/jobs/image/gathering.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

/// A finished folder is checked without its lock, and another run may have it, or have changed it, by the
/// time that there is something to write.
struct Overtaken : std::exception {};

struct Signalled : std::exception {};

void heed_signal() {
  if (StopControl::is_signalled()) throw Signalled();
}

/// Later runs know it again by this text.
constexpr const char* kBegunByFirstRelease =
    "gridkiln 0.1.0 began this batch, so its earlier outputs may predate a correction; `gridkiln verify "
    "--rerun` "
    "on its folder finds those that do";

class ImageBatch {
 public:
  ImageBatch(const PlannedJob& planned, const RunContext& context, Claim& claim)
      : planned_(planned),
        job_(*planned.job),
        settings_(settings_of<ImageSettings>(job_)),
        context_(context),
        claim_(claim),
        view_(claim.shared_view()),
        ledger_(job_.output, *view_, context.command),
        records_(planned.inputs.size()),
        news_(planned.inputs.size()) {
    Inputs arrivals;
    for (std::int64_t index = 0; index < planned.item_count(); ++index) {
      if (!planned.is_dealt_to(context.options.shard, index)) continue;
      const std::string& item = planned.inputs[index].item;
      const bool is_known = ledger_.knows(item);
      (is_known ? known_ : new_).push_back(index);
      if (context.options.trust == Trust::times && (!is_known || ledger_.own(item) != nullptr))
        arrivals.push_back(index);
    }
    if (!context.options.shard) report_.choose_samples(arrivals);
  }

  Outcome run() {
    filter(new_);
    if (count_left(new_) == 0) go_through_known();
    if (settings_.reduce && !context_.options.shard && count_left(new_) + count_left(known_) == 0) reduce();
    const std::int64_t left = count_left(new_) + count_left(known_);
    const auto failed =
        std::ranges::count_if(records_, [](const Record& record) { return !record.error.empty(); });
    const std::string summary = describe_counts(failed, left);
    if (left == 0 && !context_.options.shard) {
      close(failed);
    } else if (left > 0 || pool_ || needs_stamps()) {
      note_stamps();
    }
    log::info("{}", summary);
    if (left > 0) return Outcome::stopped;
    return failed > 0 ? Outcome::failed : Outcome::done;
  }

  Outcome run_new_files() {
    filter(new_);
    note_stamps();
    if (pool_)
      log::info("{}: took {} in {}", job_.name, counted(new_.size() - count_left(new_), "new file"),
                duration_text(seconds_));
    return Outcome::stopped;
  }

 private:
  using Inputs = std::vector<std::size_t>;

  /// What this worker has learnt of an input, beyond what the folder's records say.
  enum class News : std::uint8_t { none, checked, filtered };

  void go_through_known() {
    const Agenda agenda = make_agenda(planned_, known_, ledger_, context_, records_);
    filter(agenda.failed);
    check_and_redo(agenda.touched);
    check_and_redo(agenda.unchecked);
    filter(agenda.tried, true);
  }

  /// Whether later runs go by the stamps that this one finds.
  [[nodiscard]] bool needs_stamps() const {
    return context_.options.trust == Trust::times ||
           (context_.stop.has_limit() && (!context_.options.shard || !view_->journals.empty()));
  }

  [[nodiscard]] std::int64_t count_left(const Inputs& inputs) const {
    return std::ranges::count_if(inputs, [&](std::size_t index) { return records_[index].item.empty(); });
  }

  void check_and_redo(std::span<const std::size_t> inputs) {
    while (!inputs.empty()) {
      const Inputs outdated = check(inputs);
      if (outdated.empty()) return;
      filter(outdated);
      if (count_left(outdated) > 0) return;
    }
  }

  /// Takes inputs off the front, and returns those that need filtering while there is still time for it.
  Inputs check(std::span<const std::size_t>& inputs) {
    constexpr double kShareOfTimeLeft = 0.1;
    Progress progress({job_.name + " (checking)", 0, std::ssize(inputs), "files", "file"});
    std::mutex mutex;
    Inputs outdated;
    std::atomic<double> pause_at = -std::numeric_limits<double>::infinity();  // in seconds left
    std::atomic<std::size_t> next = 0;
    parallel_for(std::min<std::int64_t>(thread_count(), std::ssize(inputs)), [&](std::int64_t /*thread*/) {
      for (double longest = 0; context_.stop.seconds_left() >= pause_at && may_check(longest);) {
        const std::size_t turn = next++;
        if (turn >= inputs.size()) return;
        const std::size_t index = inputs[turn];
        const Stopwatch clock;
        std::optional<Record> record;
        try {
          record = ledger_.finished(planned_.inputs[index], context_.options.trust, heed_signal);
        } catch (const Signalled&) {
          return;  // the input counts as not checked
        }
        if (record) {
          records_[index] = std::move(*record);
          news_[index] = News::checked;
        } else {
          const std::scoped_lock lock(mutex);
          if (outdated.empty()) pause_at = context_.stop.seconds_left() * (1 - kShareOfTimeLeft);
          outdated.push_back(index);
        }
        longest = std::max(longest, clock.seconds());
        progress.add(1);
      }
    });
    inputs = inputs.subspan(std::min<std::size_t>(next, inputs.size()));
    std::ranges::sort(outdated);
    return outdated;
  }

  /// A run that has got nowhere yet checks at least one file of each batch that it comes to. In a read-only
  /// folder it checks them all, since the next run could not go on from there.
  bool may_check(double needed) {
    const bool is_first = !has_checked_.exchange(true) && !context_.stop.has_progressed();
    return is_first || !can_note_checks_ ? !StopControl::is_signalled()
                                         : !context_.stop.should_stop_checking(needed);
  }

  /// Optional work is no progress, and waits for none.
  void filter(const Inputs& inputs, bool is_optional = false) {
    const auto should_stop = [&](double needed) { return context_.stop.should_stop(needed, is_optional); };
    if (inputs.empty() || should_stop(0)) return;
    const Stopwatch clock;
    open_pool();
    const Stopwatch filtering;
    pool_->filter(inputs, should_stop, [&](std::size_t index, Record record) {
      // A failure on record spares the next run its cost, if that is worth a run.
      constexpr double kCostlySeconds = 0.5;
      const bool is_costly =
          filtering.seconds() > kCostlySeconds || CrashGuard::suspicion(filter_task(planned_, index)) > 0;
      if (record.error.empty() || (is_costly && !is_optional && !record.input.stamp.empty()))
        context_.stop.note_progress();
      news_[index] = record.error.empty() ? News::filtered : News::none;
      records_[index] = std::move(record);
    });
    seconds_ += clock.seconds();
  }

  void open_pool() {
    if (pool_) return;
    hold_folder();
    pool_.emplace(planned_, context_, claim_, ledger_, report_);
    warn_of_first_release();
  }

  /// Keeps the manifest's reduction if it is of the same files. Otherwise those without a part are filtered
  /// again.
  void reduce() {
    const FileDigest* listed = view_->manifest ? view_->manifest->output(settings_.reduce->file) : nullptr;
    std::vector<Record> all = records_;
    add_orphans(all);
    if (listed != nullptr && lists_the_same(all, *view_->manifest, have_same_digests) &&
        has_digest(job_.output + "/" + listed->path, listed->sha256))
      return gatherer_.keep_reduction(*listed);
    Inputs again;
    for (std::size_t index = 0; index < records_.size(); ++index) {
      if (!is_gathered(records_[index]) || has_part(records_[index])) continue;
      again.push_back(index);
      records_[index] = {};
      news_[index] = News::none;
    }
    filter(again);
    if (count_left(again) > 0) return;
    const Stopwatch clock;
    open_pool();
    gatherer_.reduce(records_, context_.device());
    seconds_ += clock.seconds();
    for (Record& record : records_) {
      if (has_part(record)) record.outputs.pop_back();
    }
  }

  /// Once for a folder, when it first changes. The journal tells the runs that go on from this one.
  void warn_of_first_release() {
    view_->for_each_record([&](const Record& record) {
      is_of_first_release_ |= std::ranges::count(record.warnings, kBegunByFirstRelease) != 0;
    });
    if (is_of_first_release_ || !view_->has_first_release_items) return;
    is_of_first_release_ = true;
    log::warn("{}: {}", job_.name, kBegunByFirstRelease);
    claim_.folder().note({.input = {".", ""}, .warnings = {kBegunByFirstRelease}});
  }

  void hold_folder() {
    if (!claim_.is_held() && (!claim_.acquire(true) || claim_.shared_view() != view_)) throw Overtaken();
  }

  [[nodiscard]] std::string describe_counts(std::int64_t failed, std::int64_t left) const {
    std::int64_t filtered = 0;
    for (std::size_t index = 0; index < records_.size(); ++index) {
      const Record& record = records_[index];
      if (record.item.empty() || !record.error.empty()) continue;
      filtered += news_[index] == News::filtered || ledger_.own(record.item) != nullptr ? 1 : 0;
    }
    const std::int64_t done = std::ssize(new_) + std::ssize(known_) - filtered - failed - left;
    const auto count = [](std::int64_t files, const char* what) {
      return files > 0 ? fmt::format(", {}{}", files, what) : "";
    };
    return fmt::format("{}: {} filtered in {}, {} already done, {} failed{}{}; see {}", job_.name, filtered,
                       duration_text(seconds_), done, failed, count(count_left(new_), " left"),
                       count(count_left(known_), " not checked yet"), display_path(job_.output));
  }

  /// For the runs that go on from this one. An output's stamp is known only after its first note.
  void note_stamps() {
    try {
      for (std::size_t index = 0; index < records_.size(); ++index) {
        if (news_[index] == News::none) continue;
        hold_folder();
        claim_.folder().note(records_[index]);
      }
    } catch (const FileError& error) {
      log::warn("{}: {}; the next run checks the same files again", job_.name, error.what());
    }
  }

  /// Writes the report and the manifest, unless the manifest that is there says the same.
  void close(std::int64_t failed) {
    Results results{{"", {{"files", std::ssize(records_) - failed}, {"failed", failed}}}};
    add_orphans(records_);
    const auto has_its_outputs = [&](const Record& record) {
      return !record.item.empty() || outputs_are_intact(job_.output, record);
    };
    const bool has_same_files = !pool_ && view_->manifest &&
                                lists_the_same(records_, *view_->manifest, have_same_digests) &&
                                std::ranges::all_of(view_->manifest->records, has_its_outputs);
    const auto is_same_entry = [&](const Record& a, const Record& b) {
      return a == b && (!needs_stamps() || have_same_stamps(a, b));
    };
    if (has_same_files && view_->manifest->job == claim_.job_json() &&
        std::ranges::count(flattened(view_->manifest->results), flattened(results)[0]) != 0 &&
        lists_the_same(records_, *view_->manifest, is_same_entry)) {
      if (view_->has_work) claim_.folder().remove_work();
      return;
    }
    hold_folder();
    try {
      if (!pool_) claim_.begin();
    } catch (const FileError& error) {
      if (!has_same_files || !error.is_read_only()) throw;
      return log::info(
          "{}: it is finished, but its manifest keeps the files' former places, times and count: {}",
          job_.name, error.what());
    }
    if (!pool_) warn_of_first_release();
    std::vector<std::string> warnings = gatherer_.warnings;
    const bool has_earlier_outputs =
        std::ranges::count(news_, News::filtered) + failed < std::ssize(records_);
    if (is_of_first_release_ && has_earlier_outputs) warnings.emplace_back(kBegunByFirstRelease);
    const std::vector<report::TableSummary> tables = gatherer_.write_tables(records_);
    if (!tables.empty()) results.push_back({"objects"});
    for (const report::TableSummary& table : tables)
      results.back().values.push_back({table.name, table.objects});
    records_.insert(records_.begin(), claim_.warnings(warnings))->outputs = gatherer_.outputs;
    const BatchReport::Redraw redraw = [&](report::BeforeAndAfter& sample) {
      const auto input = std::ranges::lower_bound(planned_.inputs, sample.item, {}, &InputFile::item);
      redraw_outlines(planned_, claim_, *input, sample);
    };
    claim_.finish([&] { return report_.page(records_, claim_.job_json(), tables, redraw); }, records_,
                  results, seconds_);
  }

  void add_orphans(std::vector<Record>& records) const {
    std::set<std::string> taken;
    if (ledger_.orphans(planned_.inputs, taken).empty()) return;
    for (const Record& record : records) {
      for (const FileDigest& output : record.outputs) taken.insert(output.path);
    }
    const bool gathers = !gathered_files(settings_).empty();
    for (Record& orphan : ledger_.orphans(planned_.inputs, taken)) {
      if (gathers) orphan = {.item = orphan.item, .outputs = orphan.outputs, .codec = orphan.codec};
      records.push_back(std::move(orphan));
    }
    // A manifest gives the records without an input last.
    if (!gathers) std::ranges::sort(records, {}, &Record::item);
  }

  static bool have_same_digests(const Record& a, const Record& b) {
    return a.item == b.item && a.input.sha256 == b.input.sha256 && a.outputs == b.outputs &&
           a.error == b.error && have_same_contents(a.partners, b.partners);
  }

  static bool have_same_stamps(const Record& a, const Record& b) {
    return a.input.stamp == b.input.stamp &&
           std::ranges::equal(a.outputs, b.outputs, {}, &FileDigest::stamp, &FileDigest::stamp) &&
           std::ranges::equal(a.partners, b.partners, {}, &FileDigest::stamp, &FileDigest::stamp);
  }

  static bool lists_the_same(const std::vector<Record>& records, const Manifest& manifest,
                             const auto& are_same) {
    const auto is_of_a_file = [](const Record& record) { return !record.item.empty(); };
    return std::ranges::equal(records, manifest.records | std::views::filter(is_of_a_file), are_same);
  }

  const PlannedJob& planned_;
  const Job& job_;
  const ImageSettings& settings_;
  const RunContext& context_;
  Claim& claim_;
  std::shared_ptr<const FolderView> view_;
  Ledger ledger_;
  Inputs new_;
  Inputs known_;
  std::vector<Record> records_;  // by input; empty until it is done or has failed
  std::vector<News> news_;
  bool can_note_checks_ = access(job_.output.c_str(), W_OK) == 0;
  bool is_of_first_release_ = false;
  std::atomic<bool> has_checked_ = false;
  BatchReport report_{planned_};
  std::optional<FilterPool> pool_;  // from the first file that needs filtering
  Gatherer gatherer_{job_, claim_};
  double seconds_ = 0;
};

Outcome with_batch(const PlannedJob& planned, const RunContext& context, Outcome (ImageBatch::*work)()) {
  Claim claim(planned, context);
  try {
    if (claim.look_at_finished()) return (ImageBatch(planned, context, claim).*work)();
  } catch (const Overtaken&) {
    log::debug("{}: another run came between; starting over", planned.job->name);
  }
  return claim.acquire(true) ? (ImageBatch(planned, context, claim).*work)() : Outcome::stopped;
}

}  // namespace

void ImageKind::run(std::vector<Task> tasks, const RunContext& context) const {
  for (const Task& task : tasks) {
    try {
      if (!context.stop.should_stop()) *task.outcome = with_batch(*task.planned, context, &ImageBatch::run);
    } catch (const std::exception& error) {
      log::error("{}: {}", task.planned->job->name, cause_of(error));
      *task.outcome = Outcome::failed;
    }
  }
}

void ImageKind::remember_check(const PlannedJob& planned, const RunContext& context) const {
  RunContext without_force = context;
  without_force.options.force = false;
  Claim claim(planned, without_force);
  if (claim.acquire(false) && claim.view().manifest) claim.folder().mark_checked();
}

void ImageKind::run_new_items(const PlannedJob& planned, const RunContext& context) const {
  with_batch(planned, context, &ImageBatch::run_new_files);
}

}  // namespace gridkiln
