#include <algorithm>
#include <cstring>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/process.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/cli/commands.hpp"
#include "runner/cli/slurm_script.hpp"
#include "runner/config/generated_files.hpp"
#include "runner/engine/plan.hpp"
#include "runner/job/claim.hpp"

namespace gridkiln {
namespace {

bool has_option(const std::vector<std::string>& options, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(options, [&](const std::string& option) {
    return std::ranges::any_of(prefixes, [&](const char* prefix) { return option.starts_with(prefix); });
  });
}

/// The last of an option that is written `--name=value` or `--name value`.
std::optional<std::string> option_value(const std::vector<std::string>& options, const std::string& name) {
  std::optional<std::string> value;
  for (auto option = options.begin(); option != options.end(); ++option) {
    if (option->starts_with(name + "=")) value = option->substr(name.size() + 1);
    if (*option == name && option + 1 != options.end()) value = option[1];
  }
  return value;
}

/// For a list such as `lscratch:10,gpu:a100:2` or `cpu=4,gres/gpu=1`. Shards and MPS are parts of a GPU.
bool lists_a_gpu(const std::string& resources) {
  return std::ranges::any_of(split(resources, ','), [](std::string name) {
    if (name.starts_with("gres/") || name.starts_with("gres:")) name.erase(0, std::strlen("gres/"));
    name.erase(std::min(name.find_first_of(":="), name.size()));
    return name == "gpu" || name == "shard" || name == "mps";
  });
}

/// What the user asks for with --gres, and a GPU; empty if the user's options settle the matter.
std::string gres_with_gpu(const std::vector<std::string>& options) {
  const char* from_environment = std::getenv("SBATCH_GRES");
  const std::string own =
      option_value(options, "--gres").value_or(from_environment != nullptr ? from_environment : "");
  if (has_option(options, {"--gpus", "-G"}) || own == "none" || lists_a_gpu(own) ||
      lists_a_gpu(option_value(options, "--tres-per-task").value_or("")))
    return "";
  return own + (own.empty() ? "" : ",") + "gpu:1";
}

/// sbatch hands on its environment, in which these would describe the job that is submitting.
void forget_own_job() {
  for (const char* name : {"SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", "SLURM_RESTART_COUNT",
                           "SLURM_CPUS_PER_TASK", "SLURM_GPUS_ON_NODE", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS"})
    unsetenv(name);
}

std::string freeze(std::vector<Job> jobs, const std::vector<PlannedJob>& plan) {
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (plan[index].has_items)
      jobs[index].frozen_inputs = std::make_shared<const std::vector<InputFile>>(plan[index].inputs);
    jobs[index].warnings = plan[index].warnings;
  }
  return config::frozen_list_json(jobs);
}

void clear_stale_folders(const std::vector<PlannedJob>& plan, bool extends) {
  StopControl stop;
  const RunContext context{.options = {.force = true, .extends = extends}, .stop = stop};
  for (const PlannedJob& planned : plan) {
    if (planned.ownership.kind == Ownership::Kind::stale) Claim(planned, context).acquire(true);
  }
}

/// Returns the job's id. Of options given twice, sbatch takes the last.
std::string sbatch(const std::vector<std::string>& options, const std::string& script) {
  std::vector<std::string> command{"sbatch", "--parsable"};
  command.insert(command.end(), options.begin(), options.end());
  command.push_back(script);
  const std::string output = output_of(command);
  return output.substr(0, output.find_first_of(";\n"));
}

ExitCode submit_jobs(const std::vector<Job>& jobs, const RunOptions& run, const SubmitOptions& submit) {
  const bool has_ranks = submit.ranks > 0;
  if (submit.ranks > 1) require_divisible(jobs);
  const std::vector<PlannedJob> plan = make_plan(jobs, {.force = run.force,
                                                        .extends = run.extends,
                                                        .forbids_feeding = true,
                                                        .ranks = std::max(submit.ranks, 1)});
  const std::string frozen = freeze(jobs, plan);

  // Beside the results, which the nodes can reach. Named by its contents, so it never changes under a task.
  const std::string& first_output = jobs[0].sweep ? jobs[0].sweep->output : jobs[0].output;
  const std::string contents =
      frozen + join(submit.run_arguments, " ") + join(submit.sbatch_options, " ") +
      (has_ranks ? "ranks " + std::to_string(submit.ranks) : std::to_string(submit.shards));
  const std::string folder = first_output + ".slurm-" + sha256(contents).substr(0, 8);
  const std::string gres = run.device == "cpu" ? "" : gres_with_gpu(submit.sbatch_options);
  SlurmScript script{.job_name = name_of(first_output),
                     .folder = folder,
                     .command = {own_program(), "run", folder + "/jobs.json"},
                     .shards = has_ranks ? std::nullopt : std::optional(submit.shards),
                     .ranks = submit.ranks,
                     .has_gpu_a_rank = has_ranks && !gres.empty(),
                     .gres = has_ranks ? "" : gres,
                     .max_requeues = submit.max_requeues};
  script.command.insert(script.command.end(), submit.run_arguments.begin(), submit.run_arguments.end());
  if (has_ranks) script.command.emplace_back("--mpi");
  if (submit.is_dry_run) {
    print(script_text(script));
    return ExitCode::done;
  }

  output_of({"sbatch", "--version"});  // before anything is removed
  make_folders(folder);
  write_atomically(folder + "/jobs.json", frozen, folder);
  if (!has_ranks) write_atomically(folder + "/array.sh", script_text(script), folder);
  script.shards.reset();
  write_atomically(folder + (has_ranks ? "/ranks.sh" : "/final.sh"), script_text(script), folder);
  clear_stale_folders(plan, run.extends);

  forget_own_job();
  std::vector<std::string> options = submit.sbatch_options;
  if (has_ranks) {
    print("job " + sbatch(options, folder + "/ranks.sh") + "\n");
    log::info("submitted a job of {} ranks; its script and log are in {}", submit.ranks,
              display_path(folder));
    return ExitCode::done;
  }
  // The user's --gres would replace the script's.
  if (script.gres.find(',') != std::string::npos) options.push_back("--gres=" + script.gres);
  const std::string array = sbatch(options, folder + "/array.sh");
  print("array " + array + "\n");
  // After any end, since the final pass also does what a task left undone.
  options.push_back("--dependency=afterany:" + array);
  print("final " + sbatch(options, folder + "/final.sh") + "\n");
  log::info("submitted {} shards; the scripts and logs are in {}", submit.shards, display_path(folder));
  return ExitCode::done;
}

}  // namespace

ExitCode submit_command(const LoadRequest& request, const RunOptions& run, const SubmitOptions& submit) {
  if (submit.ranks > 0 && has_option(submit.sbatch_options, {"--array", "-a"}))
    throw UsageError("--ranks makes one job, so --array cannot be passed on");
  if (has_option(submit.sbatch_options, {"--array", "-a"}))
    throw UsageError("the array follows from --shards, so --array cannot be passed on");
  const std::vector<Job> jobs = job_format().load(request);
  return surviving_crashes(jobs, run, [&] { return submit_jobs(jobs, run, submit); });
}

}  // namespace gridkiln
