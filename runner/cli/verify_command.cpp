#include <algorithm>

#include "runner/base/files/paths.hpp"
#include "runner/base/system/shared_array.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/units.hpp"
#include "runner/cli/commands.hpp"
#include "runner/engine/verify.hpp"

namespace gridkiln {
namespace {

ExitCode report_findings(const std::string& folder, const Findings& findings) {
  const auto say = [&](const std::string& line) {
    print(visible(display_path(folder) + ": " + line) + "\n");
  };
  for (const std::string& line : findings.not_comparable) say("not comparable: " + line);
  std::ranges::for_each(findings.differences, say);
  if (findings.differences.empty())
    say(findings.not_comparable.empty()
            ? "ok"
            : "only partly verified: " + counted(findings.not_comparable.size(), "file") +
                  " could not be compared with a rerun; all else agrees");
  return findings.differences.empty() ? ExitCode::done : ExitCode::failed;
}

}  // namespace

ExitCode verify_command(const std::string& folder, bool reruns, const RunOptions& options) {
  const std::vector<std::string> folders = find_result_folders(absolute_path(folder, working_directory()));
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
