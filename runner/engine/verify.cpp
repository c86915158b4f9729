#include "runner/engine/verify.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/engine/kinds.hpp"
#include "runner/engine/plan.hpp"
#include "runner/job/sweep_folder.hpp"

namespace gridkiln {
namespace {

/// Empty if it is as the manifest says.
std::string fault_of(const std::string& folder, const FileDigest& output) {
  try {
    const bool is_intact = sha256_of_file(folder + "/" + output.path) == output.sha256;
    return is_intact ? "" : output.path + " differs from the manifest";
  } catch (const FileError& error) {
    return error.is_missing() || error.code == ENOTDIR ? output.path + " is missing" : error.what();
  }
}

void check_digests(const std::string& folder, const Manifest& manifest, Findings& findings) {
  std::vector<std::vector<std::string>> by_record(manifest.records.size());
  parallel_for(std::ssize(by_record), [&](std::int64_t index) {
    const Record& record = manifest.records[index];
    if (!record.error.empty())
      by_record[index].push_back(
          "failed: " + (record.item.empty() ? "" : display_path(record.input.path) + ": ") + record.error);
    for (const FileDigest& output : record.outputs) {
      if (std::string fault = fault_of(folder, output); !fault.empty())
        by_record[index].push_back(std::move(fault));
    }
  });
  for (const std::vector<std::string>& lines : by_record)
    findings.differences.insert(findings.differences.end(), lines.begin(), lines.end());
}

/// The inputs that the manifest lists and that are still as they were; a search might find others.
std::vector<InputFile> inputs_to_redo(const Manifest& manifest, Findings& findings) {
  std::vector<InputFile> inputs;
  bool misses_any = false;
  for (const Record& record : manifest.records) {
    if (record.item.empty() || !record.error.empty()) continue;
    if (record.input.sha256.empty()) {
      findings.not_comparable.push_back(record.item + ": it is no longer an input");
      continue;
    }
    const auto is_as_it_was = [](const FileDigest& file) { return has_digest(file.path, file.sha256); };
    const auto partner = std::ranges::find_if_not(record.partners, is_as_it_was);
    const FileDigest& input = partner != record.partners.end() ? *partner : record.input;
    if (is_as_it_was(input)) {
      inputs.push_back({record.input.path, record.item, record.codec});
    } else if (exists(input.path)) {
      findings.differences.push_back("the input " + display_path(input.path) + " has changed");
    } else {
      misses_any = true;
      findings.not_comparable.push_back(record.item + ": the input " + display_path(input.path) +
                                        " is missing");
    }
  }
  std::ranges::sort(inputs, {}, &InputFile::item);
  if (inputs.empty() && misses_any)
    findings.differences.emplace_back(
        "nothing could be recomputed: a batch's images must be where its manifest says; if they have moved, "
        "run the job again, which records their new place and filters nothing");
  return inputs;
}

void compare_outputs(const std::string& folder, const PlannedJob& rerun, const Manifest& stored,
                     Findings& findings) {
  const JobKind& kind = kind_of(*rerun.job);
  const std::string& scratch = rerun.job->output;
  const Manifest fresh = inspect_folder(scratch).manifest.value_or(Manifest{});
  std::map<std::string, const Record*> by_item;
  for (const Record& record : stored.records) by_item[record.item] = &record;
  const auto agrees = [&](const FileDigest& output) {
    const std::string path = folder + "/" + output.path;
    return exists(path) && (sha256_of_file(path) == output.sha256 ||
                            kind.have_same_values(path, scratch + "/" + output.path));
  };
  // A later version may find more results, and a run that went on from an earlier version's checkpoint fewer.
  const auto sorted = [](const Results& results) {
    auto flat = flattened(results);
    std::ranges::sort(flat);
    return flat;
  };
  const bool has_results = std::ranges::includes(sorted(fresh.results), sorted(stored.results));
  for (const Record& record : fresh.records) {
    const std::string why = record.item.empty() ? ""
                                                : kind.why_not_comparable(*by_item.at(record.item), record,
                                                                          stored.gpu_name == fresh.gpu_name);
    if (!why.empty()) {
      findings.not_comparable.push_back(record.item + ": " + why);
      continue;
    }
    if (!record.error.empty()) findings.differences.push_back("the rerun failed: " + record.error);
    for (const FileDigest& output : record.outputs) {
      if (output.path == kIdentityFile || output.path == kReportFile || agrees(output)) continue;
      if (rerun.has_items && record.item.empty() && !has_results) {
        findings.not_comparable.push_back(output.path + ": the rerun made it of other files");
      } else {
        findings.differences.push_back(output.path + " has other values than the rerun");
      }
    }
  }
  for (const Record& record : stored.records) {
    if (!rerun.has_items || !fresh.is_done || !record.item.empty()) continue;
    for (const FileDigest& output : record.outputs) {
      if (fresh.output(output.path) == nullptr)
        findings.not_comparable.push_back(output.path + ": the rerun had no files to make it of");
    }
  }
  if (fresh.format == 0) findings.differences.emplace_back("the rerun did not finish");
  // A rerun leaves out the items that it cannot compare, and so counts others.
  if (fresh.is_done && !rerun.has_items && !has_results) {
    findings.differences.emplace_back("the manifest's results are not those of the rerun");
  }
}

void recompute(const std::string& folder, const Manifest& manifest, const Rerun& rerun, Findings& findings) {
  const ScratchFolder scratch(rerun.scratch, sha256(folder));
  std::vector<Job> jobs = job_format().load({{folder + "/" + kManifestFile}});
  jobs[0].output = scratch.path();

  jobs[0].frozen_inputs = std::make_shared<const std::vector<InputFile>>(inputs_to_redo(manifest, findings));
  std::vector<PlannedJob> plan = make_plan(jobs, {});
  Outcome outcome = Outcome::stopped;
  execute(plan, rerun.context, {&outcome, 1});
  compare_outputs(folder, plan[0], manifest, findings);
  if (manifest.numerics != kNumerics && !findings.differences.empty()) {
    findings.differences.push_back(
        fmt::format("it was made with numerics version {}, and this is {}", manifest.numerics, kNumerics));
  }
}

}  // namespace

Findings verify_folder(const std::string& folder, const Rerun* rerun) {
  Findings findings;
  try {
    const FolderView view = inspect_folder(folder);
    if (has_sweep_table(folder)) {
      findings.differences = check_sweep_table(folder);
    } else if (is_sweep_folder(folder)) {
      findings.differences.push_back(
          kSweepTable + std::string(exists(folder + "/" + kSweepTable) ? " is damaged" : " is missing") +
          "; a plain run of the sweep writes it");
    }
    if (!view.identity && !view.has_manifest_file) return findings;
    if (!view.manifest)
      return {{view.has_manifest_file ? "manifest.json is damaged"
                                      : "it is not finished: there is no manifest.json"},
              {}};
    if (view.manifest->format > kFormat) return {{"it was written by a newer version of gridkiln"}, {}};
    check_digests(folder, *view.manifest, findings);
    if (rerun != nullptr) recompute(folder, *view.manifest, *rerun, findings);
  } catch (const std::runtime_error& error) {
    findings.differences.emplace_back(error.what());
  }
  return findings;
}

}  // namespace gridkiln
