#include "runner/cli/slurm_script.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>

namespace gridkiln {
namespace {

bool is_plain(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_-./:=,").find(c) != std::string_view::npos;
}

constexpr const char* kForSrun = R"script(
# Some versions of srun do not inherit this.
if [[ -n $SLURM_CPUS_PER_TASK ]]; then export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK; fi
# srun hands this signal to the ranks, and would kill them for SIGTERM.
passed_as=USR1)script";

/// Slurm signals only the shell, which passes it on. Exit 75 requeues nothing by itself.
constexpr const char* kSupervision = R"script(
task='' stop=''
pass_on() {
  stop=$1
  if [[ -n $task ]]; then kill -s "${passed_as:-$1}" "$task" 2>/dev/null; fi
}
for signal in USR1 USR2 TERM INT; do
  trap "pass_on $signal" "$signal"
done
"${command[@]}" &
task=$!
if [[ -n $stop ]]; then pass_on "$stop"; fi
# A signal ends the wait early.
while kill -0 "$task" 2>/dev/null; do wait "$task"; done
wait "$task"
status=$?
# A signal that came before the program could catch it has lost nothing either.
if [[ -n $stop && $status == $((128 + $(kill -l "${passed_as:-$stop}"))) ]]; then status=75; fi
if ((status != 75)); then exit "$status"; fi

job=${SLURM_ARRAY_JOB_ID:+${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}}
job=${job:-$SLURM_JOB_ID}
if [[ $stop == TERM && $(scontrol show job "$job") == *JobState=@(COMPLETING|CANCELLED)* ]]; then
  echo "gridkiln: Slurm is ending job $job, so it does not requeue itself" >&2
elif ((${SLURM_RESTART_COUNT:-0} >= max_requeues)); then
  echo "gridkiln: job $job has been requeued $max_requeues times; submit it again to go on" >&2
else
  echo "gridkiln: requeueing job $job" >&2
  scontrol requeue "$job"
fi
exit 75
)script";

}  // namespace

std::string shell_word(const std::string& word) {
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

std::string script_text(const SlurmScript& script) {
  std::string text = "#!/bin/bash\n";
  const auto directive = [&](const std::string& option) { text += "#SBATCH --" + option + "\n"; };
  std::string name = script.job_name.substr(0, 64);
  std::ranges::replace_if(name, [](char c) { return !is_plain(c); }, '_');
  directive("job-name=" + name + (script.shards || script.ranks > 0 ? "" : "-final"));
  if (script.ranks > 0) directive("ntasks=" + std::to_string(script.ranks));
  if (script.has_gpu_a_rank) directive("gpus-per-task=1");
  if (script.shards) directive("array=0-" + std::to_string(*script.shards - 1));
  if (!script.gres.empty() && std::ranges::all_of(script.gres, is_plain)) directive("gres=" + script.gres);
  directive("signal=B:USR1@120");
  directive("requeue");
  directive("open-mode=append");
  // A directive cannot spell every path; then the logs go where Slurm puts them by default.
  if (script.folder.find_first_of("\"\\\n\r%") == std::string::npos) {
    directive("output=\"" + script.folder +
              (script.shards      ? "/shard-%a.log\""
               : script.ranks > 0 ? "/ranks.log\""
                                  : "/final.log\""));
  }
  // A job that is submitted from an array's task inherits these, and would requeue that task.
  if (!script.shards) text += "\nunset \"${!SLURM_ARRAY_@}\"";
  text += script.ranks > 0 ? kForSrun : "\npassed_as=''";
  text += fmt::format("\nmax_requeues={}\ncommand=({}", script.max_requeues, script.ranks > 0 ? "srun " : "");
  for (const std::string& word : script.command) text += shell_word(word) + " ";
  text.pop_back();
  // The count is written out, because Slurm's own describes one submission: 1, when an index is resubmitted.
  if (script.shards) text += fmt::format(" --shard \"$SLURM_ARRAY_TASK_ID/{}\"", *script.shards);
  return text + ")\n" + kSupervision;
}

}  // namespace gridkiln
