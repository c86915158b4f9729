#include "runner/job/claim.hpp"

#include <algorithm>
#include <thread>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/stopwatch.hpp"
#include "runner/job/named_copies.hpp"
#include "runner/job/sweep_folder.hpp"
#include "runner/report/page.hpp"
#include "runner/report/page_file.hpp"

namespace gridkiln {

std::string refusal(const Job& job, const Ownership& ownership, const ExtensionChance& chance,
                    bool wants_to_extend) {
  const std::string folder = display_path(job.output);
  if (ownership.kind == Ownership::Kind::foreign)
    return fmt::format("cannot use {}: {}; choose another output", folder, ownership.reason);
  return folder + " is stale: " + ownership.reason +
         (wants_to_extend && !chance.earlier_steps ? "; " + chance.obstacle : "") +
         (chance.earlier_steps ? "; use --extend to go on from there, " : "; use ") +
         "--force to replace its results, or choose another output";
}

bool wait_for_lock(OutputFolder& folder, bool shared, const StopControl& stop) {
  for (bool has_said = false; !folder.try_lock(shared); has_said = true) {
    if (stop.should_stop_waiting()) return false;
    if (!has_said) log::info("waiting for another run that is using {}", display_path(folder.path()));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

Claim::Claim(const PlannedJob& planned, const RunContext& context)
    : planned_(planned), context_(context), folder_(planned.job->output, context.command) {}

bool Claim::acquire(bool waits) {
  const Job& job = *planned_.job;
  const bool shared = context_.options.shard && planned_.has_items;
  if (!(waits ? wait_for_lock(folder_, shared, context_.stop) : folder_.try_lock(shared))) return false;
  is_held_ = true;
  view_ = planned_.view && is_unchanged(job.output, *planned_.view)
              ? planned_.view
              : std::make_shared<const FolderView>(inspect_folder(job.output));
  const Ownership owner = ownership(planned_.identity, *view_);
  if (owner.kind == Ownership::Kind::free || owner.kind == Ownership::Kind::ours) return true;
  const ExtensionChance chance =
      owner.kind == Ownership::Kind::stale ? chance_to_extend(planned_, *view_) : ExtensionChance{};
  if (chance.earlier_steps && context_.options.extends) {
    extended_steps_ = chance.earlier_steps;
    return true;
  }
  if (owner.kind == Ownership::Kind::foreign || !context_.options.force)
    throw std::runtime_error(refusal(job, owner, chance, context_.options.extends));
  log::info("{}: removing the stale results in {}", job.name, display_path(job.output));
  withdraw_sweep_table(job);
  folder_.clear(*view_, outputs_of_lost_manifest(planned_, *view_));
  look_again();
  return true;
}

bool Claim::look_at_finished() {
  view_ = planned_.view;
  return planned_.ownership.kind == Ownership::Kind::ours && view_ && is_unchanged(folder_.path(), *view_) &&
         !is_in_use(folder_.path());
}

void Claim::begin() {
  withdraw_sweep_table(*planned_.job);
  folder_.begin(planned_.identity.text(), *view_);
  withdraw_report();
  copy_named_files();
}

void Claim::copy_named_files() {
  for (const NamedFile& file : planned_.identity.files) {
    if (!has_digest(folder_.path(file.copy()), file.sha256)) copy_in(file, *planned_.job, folder_);
  }
}

void Claim::withdraw_report() {
  set_sweep_page_aside(folder_.path());
  const std::string path = folder_.path(kReportFile);
  if (!exists(path) || is_folder(path)) return;
  const bool is_listed = view_->manifest && view_->manifest->output(kReportFile) != nullptr;
  if (is_listed || report::may_write_page(path)) remove_file(path);
}

void Claim::replace_report(const std::string& page) {
  make_folders(folder_.work_path());
  write_atomically(folder_.path(kReportFile), page, folder_.work_path());
  const std::string& listed = view_->manifest->output(kReportFile)->sha256;
  if (const std::string digest = sha256(page); digest != listed) {
    const std::string path = folder_.path(kManifestFile);
    write_atomically(path, with_output_digest(read_file(path), {kReportFile, digest}), folder_.work_path());
  }
  sync_folder(folder_.path());
}

std::vector<Record> Claim::own_records() const {
  std::vector<Record> records{{.outputs = {{kIdentityFile, sha256(planned_.identity.text())}}}};
  for (const NamedFile& file : planned_.identity.files) {
    const FileDigest copy{file.copy(), file.sha256};
    if (std::ranges::count(records[0].outputs, copy) == 0) records[0].outputs.push_back(copy);
    records.push_back({.input = {file.source.path, file.sha256}});
  }
  return records;
}

Json Claim::job_json() const {
  const auto copy = [&](const std::string& path) { return planned_.identity.file(path).copy(); };
  return parse_json(job_file_text(*planned_.job, ".", copy)).value();
}

Record Claim::warnings(const std::vector<std::string>& more) const {
  Record record{.input = {".", ""}, .warnings = planned_.warnings};
  record.warnings.insert(record.warnings.end(), more.begin(), more.end());
  return record;
}

void Claim::finish(const std::function<std::string()>& make_report, const std::vector<Record>& records,
                   const Results& results, double compute_seconds, bool keep_work) {
  std::vector<Record> all = own_records();
  all.insert(all.end(), records.begin(), records.end());

  // The report is started before the manifest's sync and synced after it, so that the two share the disk's
  // bookkeeping. That is most of what a report costs a short job.
  const Stopwatch making;
  std::optional<PendingFile> page;
  if (report::may_write_page_or_warn(folder_.path(kReportFile))) {
    const std::string text = make_report();
    const File& file = page.emplace(folder_.create(kReportFile)).file();
    file.write_at(0, text);
    file.start_sync();
    all.push_back({.outputs = {{kReportFile, sha256(text)}}});
  }
  const double making_seconds = making.seconds();

  const RunFacts facts{context_.device().is_gpu() ? "gpu" : "cpu", context_.chosen_device().gpu_name,
                       started_, compute_seconds, planned_.sweep_points};
  PendingFile manifest = folder_.prepare_manifest(manifest_json(job_json(), all, results, facts), all);
  if (page) {
    const Stopwatch publishing;
    folder_.publish(all.back(), {&*page, 1});
    report::log_cost(planned_.job->name, making_seconds + publishing.seconds());
  }
  folder_.finish(std::move(manifest), keep_work);
}

}  // namespace gridkiln
