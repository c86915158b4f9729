#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/text/characters.hpp"
#include "runner/base/text/json.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/cli/commands.hpp"
#include "runner/engine/plan.hpp"

namespace gridkiln {
namespace {

const char* state_name(JobState state) {
  constexpr std::array kNames{"todo", "partial", "done", "stale", "failed"};
  return kNames[static_cast<std::size_t>(state)];
}

using Surveyed = std::vector<std::pair<const Job*, Survey>>;

std::string as_json(const Surveyed& jobs) {
  std::string text = "{\"jobs\": [";
  for (const auto& [job, found] : jobs) {
    text += job == jobs[0].first ? "\n" : ",\n";
    Json entry{{"name", with_stand_ins(job->name)},
               {"kind", job->kind->name},
               {"output", with_stand_ins(job->output)},
               {"state", state_name(found.state)},
               {"reason", with_stand_ins(found.reason)},
               {"items", found.items},
               {"items_done", found.items_done},
               {"memory_bytes", found.memory},
               {"disk_bytes", found.disk}};
    if (!found.cells.empty()) entry["cells"] = found.cells;
    if (found.time_step)
      entry.update({{"steps", found.steps}, {"time_step", Json::parse(number_text(*found.time_step))}});
    text += "  " + on_one_line(entry);
  }
  return text + "\n]}\n";
}

std::string remarks(const Survey& found) {
  std::string text = found.reason.empty() ? "" : "  (" + found.reason + ")";
  if (!found.cells.empty()) text += fmt::format("  ({} cells)", fmt::join(found.cells, " by "));
  if (!found.time_step) return text;
  return fmt::format("{}  ({} steps of {})", text, found.steps, with_prefix(*found.time_step, "s"));
}

std::string as_table(const Surveyed& jobs) {
  using Row = std::array<std::string, 6>;
  std::vector<Row> rows{{"name", "state", "items", "memory", "disk", "output"}};
  for (const auto& [job, found] : jobs) {
    rows.push_back({visible(job->name), state_name(found.state),
                    fmt::format("{}/{}", found.items_done, found.items),
                    with_prefix(static_cast<double>(found.memory), "B"),
                    with_prefix(static_cast<double>(found.disk), "B"),
                    visible(display_path(job->output) + remarks(found))});
  }
  std::array<std::size_t, 5> widths{};
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      text += fmt::format("{:{}}  ", row[column], widths[column]);
    text += row.back() + "\n";
  }
  return text;
}

}  // namespace

ExitCode plan_command(const LoadRequest& request, const RunOptions& options, bool is_json,
                      const std::string& preview_folder) {
  const std::vector<Job> jobs = job_format().load(request);
  const PlanOptions plan_options{.shard = options.shard,
                                 .tolerates_stale = true,
                                 .forbids_feeding = options.shard.has_value(),
                                 .trust = options.trust};
  return surviving_crashes(jobs, options, [&] {
    const std::vector<PlannedJob> plan = make_plan(jobs, plan_options);
    Surveyed surveyed(plan.size());
    parallel_for(std::ssize(plan), [&](std::int64_t index) {
      surveyed[index] = {plan[index].job, survey(plan[index], plan_options)};
    });
    if (options.shard) std::erase_if(surveyed, [](const auto& entry) { return entry.second.items == 0; });
    print(is_json ? as_json(surveyed) : as_table(surveyed));
    for (const PlannedJob& planned : plan) {
      if (preview_folder.empty()) break;
      if (planned.is_waiting)
        log::warn("{}: it waits for another job's results, and is not drawn", planned.job->name);
      if (!planned.is_waiting)
        kind_of(*planned.job)
            .preview(*planned.job,
                     absolute_path(preview_folder, working_directory()) + "/" + planned.job->name);
    }
    return ExitCode::done;
  });
}

}  // namespace gridkiln
