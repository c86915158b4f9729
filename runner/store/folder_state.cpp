#include "runner/store/folder_state.hpp"

#include <algorithm>

namespace gridkiln {
namespace {

bool is_intact(const std::string& folder, const FileDigest& output, Trust trust,
               const StopCheck& check_stop = nullptr) {
  const std::string path = folder + "/" + output.path;
  return (trust == Trust::times && has_stamp(path, output.stamp)) ||
         has_digest(path, output.sha256, check_stop);
}

}  // namespace

std::set<std::string> owned_files(const FolderView& view) {
  std::set<std::string> owned;
  view.for_each_record([&](const Record& record) {
    for (const FileDigest& output : record.outputs) owned.insert(output.path);
  });
  return owned;
}

bool outputs_are_intact(const std::string& folder, const Record& record, Trust trust,
                        const StopCheck& check_stop) {
  return std::ranges::all_of(
      record.outputs, [&](const FileDigest& output) { return is_intact(folder, output, trust, check_stop); });
}

void stamp_outputs(const std::string& folder, Record& record) {
  for (FileDigest& output : record.outputs) output.stamp = stamp_of(folder + "/" + output.path).text;
}

bool is_finished(const std::string& folder, const FolderView& view, Trust trust) {
  return is_finished_but_for_report(folder, view, trust) && has_intact_report(folder, *view.manifest);
}

bool is_finished_but_for_report(const std::string& folder, const FolderView& view, Trust trust) {
  const auto has_its_outputs = [&](const Record& record) {
    return std::ranges::all_of(record.outputs, [&](const FileDigest& output) {
      return output.path == kReportFile || is_intact(folder, output, trust);
    });
  };
  return view.manifest && view.manifest->is_done &&
         std::ranges::all_of(view.manifest->records, has_its_outputs);
}

bool has_intact_report(const std::string& folder, const Manifest& manifest) {
  const FileDigest* listed = manifest.output(kReportFile);
  return listed == nullptr || has_digest(folder + "/" + listed->path, listed->sha256);
}

}  // namespace gridkiln
