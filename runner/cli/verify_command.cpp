#include <algorithm>
#include <filesystem>

#include "kernels/device/parallel.hpp"
#include "runner/cli/commands.hpp"
#include "runner/cli/compare.hpp"
#include "runner/cli/device_choice.hpp"
#include "runner/base/files/digest.hpp"
#include "runner/engine/execute.hpp"
#include "runner/engine/plan.hpp"
#include "runner/engine/sweep_table.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/files/scratch_folder.hpp"
#include "runner/base/system/shared_array.hpp"
#include "runner/base/text/characters.hpp"

namespace gridkiln {
namespace {

struct Findings {
  std::vector<std::string> differences;
  std::vector<std::string> not_comparable;
};

/// Follows symbolic links, and takes each folder once.
class FolderSearch {
 public:
  explicit FolderSearch(const std::string& top) : top_(real_path(top)) {
    visit(top);
    // Links come last, so that a folder goes by its own name if it can.
    while (!links_.empty()) follow(links_.extract(links_.begin()).value());
    std::ranges::sort(found);
  }

  std::vector<std::string> found;

 private:
  void visit(const std::string& folder) {
    if (!seen_.insert(real_path(folder)).second) return;
    const std::string manifest = folder + "/" + kManifestFile;
    if (is_output_folder(folder) || is_sweep_folder(folder) ||
        (exists(manifest) && parse_manifest(read_file(manifest))))
      found.push_back(folder);
    for (const FolderEntry& entry : list_folder(folder)) {
      if (entry.name.starts_with('.') || (!entry.is_folder && !entry.is_broken_link)) continue;
      const std::string path = absolute_path(entry.name, folder);
      if (entry.is_broken_link) {
        log::warn(display_path(path) + " is a link that leads nowhere, so nothing behind it is verified");
        continue;
      }
      std::filesystem::is_symlink(path) ? void(links_.insert(path)) : visit(path);
    }
  }

  void follow(const std::string& link) {
    try {
      if (!is_within(top_, real_path(link)))
        visit(link);  // one that leads back up would take in the neighbours
    } catch (const FileError& error) {
      log::warn(error.what() + ("; passing over the rest of " + display_path(link)));
    }
  }

  std::string top_;
  std::set<std::string> seen_;
  std::set<std::string> links_;
};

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
std::vector<InputImage> inputs_to_redo(const Manifest& manifest, Findings& findings) {
  std::vector<InputImage> inputs;
  for (const Record& record : manifest.records) {
    if (record.item.empty() || !record.error.empty()) continue;
    if (has_digest(record.input.path, record.input.sha256)) {
      inputs.push_back({record.input.path, record.item, record.codec == "cpu"});
    } else if (exists(record.input.path)) {
      findings.differences.push_back("the input " + display_path(record.input.path) + " has changed");
    } else {
      findings.not_comparable.push_back(record.item + ": the input " + display_path(record.input.path) +
                                        " is missing");
    }
  }
  std::ranges::sort(inputs, {}, &InputImage::item);
  if (inputs.empty() && !findings.not_comparable.empty())
    findings.differences.emplace_back(
        "nothing could be recomputed: a batch's images must be where its manifest says; if they have moved, "
        "run the job again, which records their new place and filters nothing");
  return inputs;
}

void compare_outputs(const std::string& folder, const std::string& scratch, const Manifest& stored,
                     Findings& findings) {
  const Manifest fresh = inspect_folder(scratch).manifest.value_or(Manifest{});
  std::map<std::string, std::string> codecs;
  for (const Record& record : stored.records) codecs[record.item] = record.codec;
  for (const Record& record : fresh.records) {
    // nvJPEG's arithmetic is NVIDIA's, and may differ from one kind of card to the next.
    const std::string& codec = codecs[record.item];
    if (!record.codec.empty() && codec != "cpu" &&
        (codec != record.codec || stored.gpu_name != fresh.gpu_name)) {
      findings.not_comparable.push_back(record.item +
                                        ": it was coded by nvJPEG, and the same kind of GPU is needed");
      continue;
    }
    if (!record.error.empty()) findings.differences.push_back("the rerun failed: " + record.error);
    for (const FileDigest& output : record.outputs) {
      if (output.path == kIdentityFile || output.path == kReportFile ||
          (exists(folder + "/" + output.path) &&
           have_same_values(folder + "/" + output.path, scratch + "/" + output.path)))
        continue;
      findings.differences.push_back(output.path + " has other values than the rerun");
    }
  }
  if (fresh.format == 0) findings.differences.emplace_back("the rerun did not finish");
  if (fresh.is_done && exists(scratch + "/temperature.h5") && fresh.results != stored.results) {
    findings.differences.emplace_back("the manifest's results are not those of the rerun");
  }
}

/// What outlives a worker's crash.
struct Rerun {
  explicit Rerun(StopControl& stop)
      : context{.options = {}, .checkpoint_seconds = std::numeric_limits<double>::infinity(), .stop = stop} {}

  RunContext context;
  ScratchFolder scratch{"rerun"};
};

void recompute(const std::string& folder, const Manifest& manifest, const Rerun& rerun, Findings& findings) {
  const ScratchFolder scratch(rerun.scratch, sha256(folder));
  std::vector<Job> jobs = load_jobs({{folder + "/" + kManifestFile}});
  jobs[0].output = scratch.path();
  if (jobs[0].kind == JobKind::image)
    jobs[0].frozen_inputs =
        std::make_shared<const std::vector<InputImage>>(inputs_to_redo(manifest, findings));
  std::vector<PlannedJob> plan = make_plan(jobs, {});
  std::optional<Outcome> outcome;
  execute(plan, rerun.context, {&outcome, 1});
  compare_outputs(folder, scratch.path(), manifest, findings);
  if (manifest.numerics != kNumerics && !findings.differences.empty()) {
    findings.differences.push_back("it was made with numerics version " + std::to_string(manifest.numerics) +
                                   ", and this is " + std::to_string(kNumerics));
  }
}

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

ExitCode report_findings(const std::string& folder, const Findings& findings) {
  const auto say = [&](const std::string& line) {
    print(visible(display_path(folder) + ": " + line) + "\n");
  };
  for (const std::string& line : findings.not_comparable) say("not comparable: " + line);
  std::ranges::for_each(findings.differences, say);
  if (findings.differences.empty()) say("ok");
  return findings.differences.empty() ? ExitCode::done : ExitCode::failed;
}

}  // namespace

ExitCode verify_command(const std::string& folder, bool reruns, const RunOptions& options) {
  const std::vector<std::string> folders = FolderSearch(absolute_path(folder, working_directory())).found;
  if (folders.empty())
    throw std::runtime_error("there is no manifest.json of gridkiln's in or below " + folder);
  StopControl stop;
  if (reruns) catch_stop_signals();  // so that the scratch folder is removed
  std::optional<Rerun> rerun;
  if (reruns) rerun.emplace(stop);
  const SharedArray<std::optional<ExitCode>> verdicts(folders.size());
  const auto verify_the_rest = [&] {
    if (rerun) rerun->context.chosen_device = choose_device(options.device);
    for (std::size_t index = 0; index < folders.size(); ++index) {
      if (verdicts[index]) continue;
      const Findings findings = verify_folder(folders[index], rerun ? &*rerun : nullptr);
      if (stop.should_stop()) return ExitCode::stopped;
      verdicts[index] = report_findings(folders[index], findings);
    }
    return **std::ranges::max_element(verdicts);
  };
  return reruns ? surviving_crashes(options, verify_the_rest) : verify_the_rest();
}

}  // namespace gridkiln
