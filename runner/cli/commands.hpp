#pragma once

// The commands. Each throws UsageError or DeviceUnusable for the exit codes of those names.
#include <limits>

#include "runner/engine/kinds.hpp"
#include "runner/job/run_context.hpp"

namespace gridkiln {

enum class ExitCode : std::uint8_t { done = 0, failed = 1, usage = 2, device_unusable = 3, stopped = 75 };

/// The options that never change a result.
struct RunOptions {
  std::string device = "auto";
  int threads = 0;  // 0: the CPUs that the process may use
  double max_seconds = std::numeric_limits<double>::infinity();
  double checkpoint_seconds = 600;
  bool force = false;
  bool extends = false;
  std::optional<Shard> shard = std::nullopt;
  Trust trust = Trust::contents;
  bool may_fork = false;  // not in a process that has threads or a GPU already
};

struct SubmitOptions {
  int shards = 1;
  int ranks = 0;  // unless 0, one job of that many tasks takes the place of the array
  int max_requeues = 20;
  bool is_dry_run = false;
  std::vector<std::string> run_arguments;  // passed on to every task
  std::vector<std::string> sbatch_options;
};

/// With a world, this is rank 0 of several.
ExitCode run_command(const LoadRequest& request, const RunOptions& options, ranks::World* world = nullptr);
/// `run --mpi`, on every rank.
ExitCode mpi_command(const LoadRequest& request, RunOptions options);
ExitCode plan_command(const LoadRequest& request, const RunOptions& options, bool is_json,
                      const std::string& preview_folder);
ExitCode verify_command(const std::string& folder, bool reruns, const RunOptions& options);
ExitCode submit_command(const LoadRequest& request, const RunOptions& run, const SubmitOptions& submit);
ExitCode filters_command(const std::string& name);
ExitCode schema_command();
ExitCode devices_command();

/// Does `work` under a supervisor, so that a codec's crash costs one file; see `supervise`.
ExitCode surviving_crashes(const RunOptions& options, const std::function<ExitCode()>& work);

/// The same, unless no job reads an image or another named file.
ExitCode surviving_crashes(const std::vector<Job>& jobs, const RunOptions& options,
                           const std::function<ExitCode()>& work);

/// Throws UsageError for the jobs that several ranks cannot share.
void require_divisible(const std::vector<Job>& jobs);

/// For a run without --mpi, which a launcher may have started several times.
void warn_if_launched_apart(const std::vector<Job>& jobs, const RunOptions& options);

/// Has every rank open its device. Throws DeviceUnusable.
void call_the_roll(const RunContext& context);

/// Logs whatever `command` throws, and gives the exit code for that.
ExitCode reporting_failures(const std::function<ExitCode()>& command);

/// To standard output. Throws FileError.
void print(std::string_view text);

/// Parses, runs the command, and reports whatever goes wrong.
ExitCode run_command_line(int argc, char** argv);

struct DeviceUnusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool is_device_request(const std::string& text);

/// Opens the GPU if one is to be used, and logs the choice. A choice that cannot fail is put off until the
/// result is first called, which any thread may do. Unless the request has a number, the ranks of a node take
/// its GPUs in turn, by their `place` on it.
std::function<const ChosenDevice&()> choose_device(const std::string& request, int place = 0);

/// Why `auto` has taken the CPU in this process. Empty if it has not.
std::string why_on_cpu();

/// "gpu:0, NVIDIA H100", or "the CPU with 8 threads".
std::string device_text(const ChosenDevice& chosen);

}  // namespace gridkiln
