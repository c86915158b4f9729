#pragma once

// The commands. Each throws UsageError or DeviceUnusable for the exit codes of those names.
#include <limits>

#include "runner/plan/planned_job.hpp"
#include "runner/spec/loader.hpp"

namespace gridkiln {

enum class ExitCode : std::uint8_t { done = 0, failed = 1, usage = 2, device_unusable = 3, stopped = 75 };

/// The options that never change a result.
struct RunOptions {
  std::string device = "auto";
  int threads = 0;  // 0: the CPUs that the process may use
  double max_seconds = std::numeric_limits<double>::infinity();
  double checkpoint_seconds = 600;
  bool force = false;
  std::optional<Shard> shard = std::nullopt;
};

struct SubmitOptions {
  int shards = 1;
  int max_requeues = 20;
  bool is_dry_run = false;
  std::vector<std::string> run_arguments;  // passed on to every task
  std::vector<std::string> sbatch_options;
};

ExitCode run_command(const LoadRequest& request, const RunOptions& options);
ExitCode plan_command(const LoadRequest& request, const std::optional<Shard>& shard, bool is_json);
ExitCode verify_command(const std::string& folder, bool reruns, const RunOptions& options);
ExitCode submit_command(const LoadRequest& request, const RunOptions& run, const SubmitOptions& submit);
ExitCode filters_command(const std::string& name);
ExitCode schema_command();
ExitCode devices_command();

/// To standard output. Throws FileError.
void print(std::string_view text);

}  // namespace gridkiln
