// A job file loads, or is refused in lines that each name a place. What loads can be frozen and thawed.
#include <algorithm>

#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/config/generated_files.hpp"
#include "runner/engine/kinds.hpp"
#include "runner/jobs/image/settings.hpp"
#include "runner/jobs/simulation/settings.hpp"
#include "tests/fuzz/targets.hpp"

namespace gridkiln::testing {
namespace {

/// Leading lines such as `#set heat.k=0.1` stand for --set options.
LoadRequest request_for(std::string_view bytes) {
  constexpr std::string_view kMark = "#set ";
  LoadRequest request{{scratch_file(bytes.starts_with('{') ? "job.json" : "job.yaml", bytes)}};
  for (const std::string& line : split(bytes, '\n')) {
    if (!line.starts_with(kMark)) break;
    request.assignments.push_back(line.substr(kMark.size()));
  }
  return request;
}

void check_refusal(const std::string& lines, const std::string& path) {
  for (const std::string& line : split(lines, '\n')) {
    insist(line.starts_with(path + ":") || line.starts_with("--set ") ||
               line.starts_with("there are more errors"),
           "a mistake starts with its place", line);
    insist(std::ranges::none_of(line, [](unsigned char c) { return c < ' '; }),
           "a message has no control characters", line);
  }
}

void check_job(const Job& job) {
  insist(job.output.starts_with('/'), "an output is absolute", job.output);
  insist(job.settings != nullptr, "a job has its settings");
  if (const auto* simulation = dynamic_cast<const SimulationSettings*>(job.settings.get())) {
    insist(simulation->recording.snapshots.count() >= 1, "the last state is recorded");
    insist(!simulation->recording.axes.is_physical() || simulation->steps >= 1, "a solve takes a step");
  } else {
    insist(!settings_of<ImageSettings>(job).chain.empty(), "a chain ends with a save");
  }
  const std::vector<Job> thawed =
      job_format().load({{scratch_file("frozen.json", config::frozen_list_json({job}))}});
  const std::string whole = job_file_text(job, job.output, nullptr);
  insist(thawed.size() == 1 && job_file_text(thawed[0], thawed[0].output, nullptr) == whole &&
             thawed[0].sweep_values == job.sweep_values,
         "a frozen job loads as itself", whole);
}

bool read(std::string_view bytes) {
  const LoadRequest request = request_for(bytes);
  std::vector<Job> jobs;
  try {
    jobs = job_format().load(request);
  } catch (const UsageError& error) {
    check_refusal(error.what(), request.files[0]);
    return false;
  }
  insist(!jobs.empty(), "a file that is taken has a job");
  check_job(jobs.front());
  if (jobs.size() > 1) check_job(jobs.back());
  return true;
}

}  // namespace

FuzzTarget job_file_target() {
  std::vector<std::string> seeds = sample_jobs();
  const std::vector<Job> swept = job_format().load(request_for(seeds[1]));
  std::vector<Job> batch = job_format().load(request_for(seeds[2]));
  for (Job& job : batch)
    job.frozen_inputs = std::make_shared<const std::vector<InputFile>>(1, InputFile{"/in/a.png", "a.png"});
  seeds.push_back("#set heat.heaters.1.circle.radius=3\n#set sweep.heat.steps=[100, 200]\n" + seeds[0]);
  seeds.push_back(config::frozen_list_json({swept.front(), swept.back()}));
  seeds.push_back(config::frozen_list_json(batch));
  seeds.push_back(R"({"format": 1, "job": )" + job_file_text(swept[0], ".", nullptr) + "}");
  return {"job_file", std::move(seeds), read};
}

}  // namespace gridkiln::testing
