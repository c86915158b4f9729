#include "runner/engine/output_map.hpp"

#include <set>

#include "runner/base/files/paths.hpp"
#include "runner/engine/kinds.hpp"
#include "runner/store/output_folder.hpp"

namespace gridkiln {

OutputMap::OutputMap(const std::vector<Job>& jobs, Diagnostics& diagnostics) : jobs_(jobs) {
  Owner* sweep = nullptr;
  std::string sweep_folder;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    if (starts_a_sweep(jobs, index))
      sweep = claim(job.sweep->output, sweep_folder = real_path(job.sweep->output), index, diagnostics);
    if (job.sweep && sweep == nullptr) continue;  // one mistake for the sweep, not one for each point
    if (job.sweep) sweep->last = index;
    const bool is_new_point = job.sweep && !exists(job.output);  // and so no link
    claim(job.output, is_new_point ? sweep_folder + "/" + name_of(job.output) : real_path(job.output), index,
          diagnostics);
  }
  check_nesting(diagnostics);
}

std::optional<OutputMap::Owner> OutputMap::producer(const std::string& path, std::size_t index) const {
  for (std::string folder = real_path(path); folder.size() > 1; folder = parent_of(folder)) {
    const auto found = owners_.find(folder);
    if (found != owners_.end() && found->second.last < index) return found->second;
  }
  return std::nullopt;
}

OutputMap::Owner* OutputMap::claim(const std::string& output, const std::string& real, std::size_t index,
                                   Diagnostics& diagnostics) {
  const auto [found, is_new] = owners_.emplace(real, Owner{index, index});
  if (is_new) return &found->second;
  const Job& other = jobs_[found->second.first];
  diagnostics.add(jobs_[index].where,
                  fmt::format("this job and job {} ({}) both write to {}; give each its own name or output",
                              quote(other.name), other.where.to_string(), display_path(output)));
  return nullptr;
}

void OutputMap::check_nesting(Diagnostics& diagnostics) const {
  std::set<std::string> subfolders{"inputs", kWorkFolder};
  for (const JobKind* kind : job_kinds()) {
    for (std::string& name : kind->output_folders()) subfolders.insert(std::move(name));
  }
  for (const auto& [path, owner] : owners_) {
    for (std::string inner = path; inner.size() > 1; inner = parent_of(inner)) {
      if (!subfolders.contains(name_of(inner))) continue;
      if (const auto outer = owners_.find(parent_of(inner)); outer != owners_.end()) {
        diagnostics.add(jobs_[owner.first].where, "the output folder " + display_path(path) +
                                                      " lies among the files of job " +
                                                      quote(jobs_[outer->second.first].name));
      }
    }
  }
}

}  // namespace gridkiln
