#include "runner/job/planned_job.hpp"

#include "kernels/device/device.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/crash_guard.hpp"

namespace gridkiln {

void check_named_file(const LocatedPath& file, const std::string& use, const std::string& key,
                      const std::function<void()>& read, CheckCache& cache, Diagnostics& diagnostics) {
  const auto [known, is_new] = cache.emplace(use + key + file.path, "");
  try {
    const CrashGuard guard(file.path);
    if (is_new) read();
  } catch (const OutOfMemory&) {
    return;  // no mistake in the job, which fails if it is still so when it runs
  } catch (const std::runtime_error& error) {
    known->second = fmt::format("cannot use {}{}: {}", display_path(file.path), use, error.what());
  }
  if (!known->second.empty()) diagnostics.add(file.where, known->second);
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
