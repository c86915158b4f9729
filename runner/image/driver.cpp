#include "runner/image/driver.hpp"

#include <algorithm>
#include <atomic>

#include "kernels/device/parallel.hpp"
#include "runner/image/agenda.hpp"
#include "runner/image/filter_pool.hpp"
#include "runner/io/folder_state.hpp"
#include "runner/system/crash_guard.hpp"
#include "runner/system/log.hpp"
#include "runner/system/paths.hpp"
#include "runner/system/progress.hpp"
#include "runner/text/units.hpp"

namespace gridkiln {
namespace {

/// A finished folder is checked without its lock, and another run may have it, or have changed it, by the
/// time that there is something to write.
struct Overtaken : std::exception {};

class ImageBatch {
 public:
  ImageBatch(const PlannedJob& planned, const RunContext& context, Claim& claim)
      : planned_(planned),
        job_(*planned.job),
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
      const bool is_known = ledger_.knows(item) && !CrashGuard::is_tainted(filter_task(planned, index));
      (is_known ? known_ : new_).push_back(index);
      if (context.options.trust == Trust::times && (!is_known || ledger_.own(item) != nullptr))
        arrivals.push_back(index);
    }
    if (!context.options.shard) report_.choose_samples(arrivals);
  }

  Outcome run() {
    filter(new_);
    if (count_left(new_) == 0) go_through_known();
    const std::int64_t left = count_left(new_) + count_left(known_);
    const auto failed =
        std::ranges::count_if(records_, [](const Record& record) { return !record.error.empty(); });
    const std::string summary = describe_counts(failed, left);
    if (left == 0 && !context_.options.shard) {
      close(failed);
    } else if (left > 0 || pool_ || context_.options.trust == Trust::times) {
      note_stamps();
    }
    log::info(summary);
    if (left > 0) return Outcome::stopped;
    return failed > 0 ? Outcome::failed : Outcome::done;
  }

  Outcome run_new_files() {
    filter(new_);
    note_stamps();
    if (pool_)
      log::info(job_.name + ": took " + counted(new_.size() - count_left(new_), "new file") + " in " +
                duration_text(seconds_));
    return Outcome::stopped;
  }

 private:
  using Inputs = std::vector<std::size_t>;

  /// What this worker has learnt of an input, beyond what the folder's records say.
  enum class News : std::uint8_t { none, checked, filtered };

  void go_through_known() {
    const Agenda agenda = make_agenda(planned_, known_, ledger_, context_, records_);
    filter(check(agenda.touched));
    filter(agenda.failed);
    filter(check(agenda.unchecked));
    filter(check(agenda.checked));
    filter(agenda.tried);
  }

  [[nodiscard]] std::int64_t count_left(const Inputs& inputs) const {
    return std::ranges::count_if(inputs, [&](std::size_t index) { return records_[index].item.empty(); });
  }

  /// Returns those that turn out to need filtering.
  Inputs check(const Inputs& inputs) {
    if (inputs.empty()) return {};
    std::vector<char> needs_filtering(inputs.size());
    Progress progress({job_.name + " (checking)", 0, std::ssize(inputs), "files", "file"});
    std::atomic<std::size_t> next = 0;
    parallel_for(std::min<std::int64_t>(thread_count(), std::ssize(inputs)), [&](std::int64_t /*thread*/) {
      double longest = 0;
      for (std::size_t turn = next++; turn < inputs.size() && may_check(longest); turn = next++) {
        const Stopwatch clock;
        Record& record = records_[inputs[turn]];
        const bool was_known = !record.item.empty();
        record = ledger_.finished(planned_.inputs[inputs[turn]], context_.options.trust).value_or(Record{});
        needs_filtering[turn] = record.item.empty() ? 1 : 0;
        if (!was_known && !record.item.empty()) news_[inputs[turn]] = News::checked;
        longest = std::max(longest, clock.seconds());
        progress.add(1);
      }
    });
    Inputs found;
    for (std::size_t turn = 0; turn < inputs.size(); ++turn) {
      if (needs_filtering[turn] != 0) found.push_back(inputs[turn]);
    }
    return found;
  }

  /// A run that has got nowhere yet checks at least one file of each batch that it comes to.
  bool may_check(double needed) {
    const bool is_first = !has_checked_.exchange(true) && !context_.stop.has_progressed();
    return !context_.stop.should_stop_checking(needed) || (is_first && !StopControl::is_signalled());
  }

  void filter(const Inputs& inputs) {
    if (inputs.empty() || context_.stop.should_stop()) return;
    const Stopwatch clock;
    if (!pool_) {
      hold_folder();
      pool_.emplace(planned_, context_, claim_, ledger_, report_);
    }
    pool_->filter(inputs, [&](std::size_t index, Record record) {
      news_[index] = record.error.empty() ? News::filtered : News::none;
      records_[index] = std::move(record);
    });
    seconds_ += clock.seconds();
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
      return files > 0 ? ", " + std::to_string(files) + what : "";
    };
    return job_.name + ": " + std::to_string(filtered) + " filtered in " + duration_text(seconds_) + ", " +
           std::to_string(done) + " already done, " + std::to_string(failed) + " failed" +
           count(count_left(new_), " left") + count(count_left(known_), " not checked yet") + "; see " +
           display_path(job_.output);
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
      log::warn(job_.name + ": " + error.what() + "; the next run checks the same files again");
    }
  }

  /// Writes the report and the manifest, unless the manifest that is there says the same.
  void close(std::int64_t failed) {
    add_orphans();
    const auto is_sound = [&](const Record& record) {
      return !record.item.empty() || outputs_are_intact(job_.output, record);
    };
    const bool has_same_files = !pool_ && view_->manifest &&
                                lists_the_same(*view_->manifest, have_same_digests) &&
                                std::ranges::all_of(view_->manifest->records, is_sound);
    const auto is_same_entry = context_.options.trust == Trust::times ? have_same_stamps : have_same_paths;
    if (has_same_files && view_->manifest->job == compact_json(claim_.job_json()) &&
        lists_the_same(*view_->manifest, is_same_entry)) {
      if (view_->has_work) claim_.folder().remove_work();
      return;
    }
    hold_folder();
    try {
      if (!pool_) claim_.begin();
    } catch (const FileError& error) {
      if (!has_same_files || !error.is_read_only()) throw;
      return log::info(
          job_.name +
          ": it is finished, but its manifest keeps the files' former places and times: " + error.what());
    }
    const std::string results = R"({"files":)" + std::to_string(std::ssize(records_) - failed) +
                                R"(,"failed":)" + std::to_string(failed) + "}";
    claim_.finish([&] { return report_.page(records_, claim_.job_json()); }, records_, results, seconds_);
  }

  void add_orphans() {
    std::set<std::string> taken;
    if (ledger_.orphans(planned_.inputs, taken).empty()) return;
    for (const Record& record : records_) {
      for (const FileDigest& output : record.outputs) taken.insert(output.path);
    }
    for (Record& orphan : ledger_.orphans(planned_.inputs, taken)) records_.push_back(std::move(orphan));
    std::ranges::sort(records_, {}, &Record::item);
  }

  static bool have_same_digests(const Record& a, const Record& b) {
    return a.item == b.item && a.input.sha256 == b.input.sha256 && a.outputs == b.outputs &&
           a.error == b.error;
  }
  static bool have_same_paths(const Record& a, const Record& b) { return a == b; }
  static bool have_same_stamps(const Record& a, const Record& b) {
    return a == b && a.input.stamp == b.input.stamp &&
           std::ranges::equal(a.outputs, b.outputs, {}, &FileDigest::stamp, &FileDigest::stamp);
  }

  [[nodiscard]] bool lists_the_same(const Manifest& manifest,
                                    bool (*are_same)(const Record&, const Record&)) const {
    auto ours = records_.begin();
    for (const Record& record : manifest.records) {
      if (!record.item.empty() && (ours == records_.end() || !are_same(*ours++, record))) return false;
    }
    return ours == records_.end();
  }

  const PlannedJob& planned_;
  const Job& job_;
  const RunContext& context_;
  Claim& claim_;
  std::shared_ptr<const FolderView> view_;
  Ledger ledger_;
  Inputs new_;
  Inputs known_;
  std::vector<Record> records_;  // by input; empty until it is done or has failed
  std::vector<News> news_;
  std::atomic<bool> has_checked_ = false;
  BatchReport report_{planned_};
  std::optional<FilterPool> pool_;  // from the first file that needs filtering
  double seconds_ = 0;
};

Outcome with_batch(const PlannedJob& planned, const RunContext& context, Outcome (ImageBatch::*work)()) {
  Claim claim(planned, context);
  try {
    if (claim.look_at_finished()) return (ImageBatch(planned, context, claim).*work)();
  } catch (const Overtaken&) {
    log::debug(planned.job->name + ": another run came between; starting over");
  }
  return claim.acquire(true) ? (ImageBatch(planned, context, claim).*work)() : Outcome::stopped;
}

}  // namespace

Outcome run_image_job(const PlannedJob& planned, const RunContext& context) {
  return with_batch(planned, context, &ImageBatch::run);
}

void filter_new_files(const PlannedJob& planned, const RunContext& context) {
  with_batch(planned, context, &ImageBatch::run_new_files);
}

}  // namespace gridkiln
