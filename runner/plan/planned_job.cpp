#include "runner/plan/planned_job.hpp"

#include <algorithm>

#include "kernels/device/device.hpp"
#include "runner/io/digest.hpp"
#include "runner/io/paths.hpp"

namespace gridkiln {

void check_named_file(const LocatedPath& file, const std::string& use, const std::string& key,
                      const std::function<void()>& read, CheckCache& cache, Diagnostics& diagnostics) {
  const auto [known, is_new] = cache.emplace(use + key + file.path, "");
  try {
    if (is_new) read();
  } catch (const OutOfMemory&) {
    return;  // no mistake in the job, which fails if it is still so when it runs
  } catch (const std::runtime_error& error) {
    known->second = "cannot use " + display_path(file.path) + use + ": " + error.what();
  }
  if (!known->second.empty()) diagnostics.add(file.where, known->second);
}

std::set<std::string> owned_files(const FolderView& view) {
  std::set<std::string> owned;
  view.for_each_record([&](const Record& record) {
    for (const FileDigest& output : record.outputs) owned.insert(output.path);
  });
  return owned;
}

bool outputs_are_intact(const std::string& folder, const Record& record) {
  return std::ranges::all_of(record.outputs, [&](const FileDigest& output) {
    return has_digest(folder + "/" + output.path, output.sha256);
  });
}

bool is_finished(const std::string& folder, const FolderView& view) {
  return is_finished_but_for_report(folder, view) && has_sound_report(folder, *view.manifest);
}

bool is_finished_but_for_report(const std::string& folder, const FolderView& view) {
  const auto is_sound = [&](const Record& record) {
    return std::ranges::all_of(record.outputs, [&](const FileDigest& output) {
      return output.path == kReportFile || has_digest(folder + "/" + output.path, output.sha256);
    });
  };
  return view.manifest && view.manifest->is_done && std::ranges::all_of(view.manifest->records, is_sound);
}

bool has_sound_report(const std::string& folder, const Manifest& manifest) {
  const FileDigest* listed = manifest.output(kReportFile);
  return listed == nullptr || has_digest(folder + "/" + listed->path, listed->sha256);
}

std::string reads_own_result(const std::string& path) {
  return display_path(path) +
         " is among the results that this job would replace; give the job another name, output or --out";
}

std::string in_the_way(const std::string& folder, const std::string& relative) {
  return display_path(folder + "/" + relative) +
         " is in the way, and no manifest says that gridkiln wrote it; move it, or choose another output";
}

}  // namespace gridkiln
