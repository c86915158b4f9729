#include "runner/engine/plan.hpp"

#include <algorithm>
#include <utility>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/engine/kinds.hpp"
#include "runner/engine/output_map.hpp"
#include "runner/job/claim.hpp"
#include "runner/job/sweep_folder.hpp"
#include "runner/report/page_file.hpp"
#include "runner/store/folder_state.hpp"

namespace gridkiln {
namespace {

/// Whether --force would remove the file.
bool is_result(const std::string& path, const PlannedJob& planned, const FolderView& view) {
  const std::string real = real_path(path);
  const std::string folder = real_path(planned.job->output);
  if (real == folder || !is_within(real, folder)) return false;
  const std::string relative = real.substr(folder.size() + 1);
  return owned_files(view).contains(relative) ||
         std::ranges::count(outputs_of_lost_manifest(planned, view), relative) != 0;
}

/// Only for a folder that holds no work yet: earlier versions wrote no report, and left the name to the user.
void check_report_name(const std::string& folder, const Job& job, Diagnostics& diagnostics) {
  if (!report::may_write_page(folder + "/" + kReportFile))
    diagnostics.add(job.where, in_the_way(folder, kReportFile));
}

void check_sweep_folder(const PlannedJob& first_point, Diagnostics& diagnostics) {
  const Job& job = *first_point.job;
  const std::string& folder = job.sweep->output;
  if (!may_write_sweep_table(folder)) diagnostics.add(job.where, in_the_way(folder, kSweepTable));
  if (first_point.ownership.kind == Ownership::Kind::free && !has_sweep_table(folder) &&
      !is_output_folder(folder))
    check_report_name(folder, job, diagnostics);
}

class Preparer {
 public:
  Preparer(const PlanOptions& options, Diagnostics& diagnostics)
      : options_(options), diagnostics_(diagnostics) {}

  /// `unwritten` are the inputs that an earlier job has yet to write.
  void prepare(PlannedJob& planned, const std::set<std::string>& unwritten) {
    const Job& job = *planned.job;
    planned.all_kinds = job_kinds();
    planned.is_waiting = !unwritten.empty();
    std::vector<NamedFile> files;
    bool is_readable = true;
    for (const LocatedPath& source : named_files(job)) {
      files.push_back({source, unwritten.contains(source.path) ? "" : digest_of(source, is_readable)});
    }
    planned.identity = Identity(job, std::move(files));
    if (!is_readable) return;
    count_copies(planned);
    try {
      check_folder(planned);
    } catch (const FileError& error) {
      diagnostics_.add(job.where, error.what());
    }
  }

 private:
  std::string digest_of(const LocatedPath& source, bool& is_readable) {
    try {
      if (!digests_.contains(source.path)) digests_.emplace(source.path, sha256_of_file(source.path));
      return digests_[source.path];
    } catch (const FileError& error) {
      diagnostics_.add(source.where, error.what());
      is_readable = false;
      return "";
    }
  }

  /// The points of a sweep share theirs.
  void count_copies(PlannedJob& planned) {
    const Job& job = *planned.job;
    if (!job.sweep || std::exchange(last_sweep_, job.sweep.get()) != job.sweep.get()) copies_.clear();
    planned.copied_bytes = 0;
    for (const NamedFile& file : planned.identity.files) {
      if (copies_.insert(file.copy()).second) planned.copied_bytes += size_or_zero(file.source.path);
    }
  }

  void check_folder(PlannedJob& planned) {
    const Job& job = *planned.job;
    const auto view = std::make_shared<const FolderView>(inspect_folder(job.output));
    if (view->exists && !is_folder(job.output)) {
      diagnostics_.add(job.where,
                       "the output " + display_path(job.output) + " is a file, and a folder is needed");
      return;
    }
    planned.ownership = ownership(planned.identity, *view);
    const bool is_stale = planned.ownership.kind == Ownership::Kind::stale;
    const ExtensionChance chance = is_stale ? chance_to_extend(planned, *view) : ExtensionChance{};
    planned.may_extend = chance.earlier_steps.has_value();
    const bool may_go_on =
        options_.force || options_.tolerates_stale || (options_.extends && planned.may_extend);
    if (planned.ownership.kind == Ownership::Kind::foreign || (is_stale && !may_go_on)) {
      diagnostics_.add(job.where, refusal(job, planned.ownership, chance, options_.extends));
    }
    if (planned.ownership.kind == Ownership::Kind::free && view->exists)
      check_report_name(job.output, job, diagnostics_);
    for (const NamedFile& file : planned.identity.files) {
      if (!is_stale || !is_result(file.source.path, planned, *view)) continue;
      diagnostics_.add(file.source.where, reads_own_result(file.source.path));
    }
    kind_of(job).prepare(planned, view, checks_, diagnostics_);
  }

  const PlanOptions& options_;
  Diagnostics& diagnostics_;
  std::map<std::string, std::string> digests_;
  CheckCache checks_;
  const Sweep* last_sweep_ = nullptr;
  std::set<std::string> copies_;  // that its points have so far
};

std::vector<LocatedPath> places_read(const Job& job) {
  std::vector<LocatedPath> places = named_files(job);
  std::ranges::move(kind_of(job).places_searched(job), std::back_inserter(places));
  return places;
}

/// Those from preparing it join those from loading it.
void keep_warnings(PlannedJob& planned, Diagnostics& diagnostics) {
  const Job& job = *planned.job;
  planned.warnings = job.warnings;
  for (Warning& warning : diagnostics.take_warnings()) {
    diagnostics.log_once(warning.text, job.sweep ? " (first at point " + name_of(job.output) + ")" : "");
    planned.warnings.push_back(std::move(warning.text));
  }
}

bool is_valid_as_it_is(const Job& job, const PlanOptions& options) {
  Diagnostics diagnostics;
  PlannedJob trial{.job = &job};
  Preparer(options, diagnostics).prepare(trial, {});
  return diagnostics.empty();
}

/// Of the sweep that the first job starts, if any.
std::size_t points_from(std::span<const Job> jobs) {
  const auto is_beyond = [&](const Job& job) { return !job.sweep || job.sweep != jobs[0].sweep; };
  return std::ranges::find_if(jobs, is_beyond) - jobs.begin();
}

}  // namespace

std::vector<PlannedJob> make_plan(const std::vector<Job>& jobs, const PlanOptions& options) {
  Diagnostics diagnostics;
  const OutputMap outputs(jobs, diagnostics);

  std::vector<PlannedJob> plan;
  plan.reserve(jobs.size());
  std::map<std::pair<std::size_t, std::size_t>, bool> finished;
  const auto has_finished = [&](OutputMap::Owner owner) {
    const auto [known, is_new] = finished.emplace(std::pair{owner.first, owner.last}, diagnostics.empty());
    for (std::size_t index = owner.first; is_new && known->second && index <= owner.last; ++index) {
      known->second = survey(plan[index], {.trust = options.trust}).state == JobState::done;
    }
    return known->second;
  };

  Preparer preparer(options, diagnostics);
  std::size_t sweep_points = 0;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    std::set<std::string> unwritten;
    for (const LocatedPath& place : places_read(job)) {
      const std::optional<OutputMap::Owner> producer = outputs.producer(place.path, index);
      if (producer && options.forbids_feeding) {
        diagnostics.add(
            place.where,
            "this input comes from job " + quote(jobs[producer->first].name) +
                ", and shards cannot wait for each other; run that job first, from a file of its own");
      }
      // Only a mistake makes it worth reading a batch now, to tell whether its work might yet mend that.
      const bool waits = producer && options.waits_for_batches && plan[producer->first].has_items &&
                         is_valid_as_it_is(job, options);
      if (waits || (producer && !has_finished(*producer))) unwritten.insert(place.path);
    }
    const std::int64_t first_item = plan.empty() ? 0 : plan.back().first_item + plan.back().item_count();
    if (starts_a_sweep(jobs, index) || !job.sweep) sweep_points = points_from(std::span(jobs).subspan(index));
    preparer.prepare(
        plan.emplace_back(PlannedJob{
            .job = &job, .ranks = options.ranks, .first_item = first_item, .sweep_points = sweep_points}),
        unwritten);
    keep_warnings(plan.back(), diagnostics);
    if (starts_a_sweep(jobs, index)) check_sweep_folder(plan.back(), diagnostics);
  }
  diagnostics.throw_if_any();
  return plan;
}

void prepare_again(PlannedJob& planned, const PlanOptions& options) {
  Diagnostics diagnostics;
  Preparer(options, diagnostics).prepare(planned, {});
  keep_warnings(planned, diagnostics);
  diagnostics.throw_if_any();
}

Survey survey(const PlannedJob& planned, const PlanOptions& options) {
  Survey found = kind_of(*planned.job).survey(planned, options);
  found.disk += planned.copied_bytes;
  if (planned.ownership.kind == Ownership::Kind::stale) {
    found.state = JobState::stale;
    found.reason = planned.ownership.reason + (planned.may_extend ? "; run --extend goes on from there" : "");
  } else if (planned.is_waiting) {
    found.state = planned.ownership.kind == Ownership::Kind::ours ? JobState::partial : JobState::todo;
    found.reason = "its inputs come from an earlier job";
  }
  return found;
}

}  // namespace gridkiln
