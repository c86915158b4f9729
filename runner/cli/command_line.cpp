#include "runner/cli/commands.hpp"

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/units.hpp"
#include "runner/base/version.hpp"
#include "runner/ranks/launcher.hpp"

namespace gridkiln {
namespace {

constexpr int kMostThreads = 4096;
constexpr int kMostShards = 1'000'000;

struct Arguments {
  LoadRequest request{{}};
  RunOptions run{.may_fork = true};
  SubmitOptions submit;
  std::string log_level = "info";
  std::string log_format = "text";
  std::string name;  // of a folder or a filter
  std::string preview;
  bool as_json = false;
  bool reruns = false;
  bool uses_mpi = false;
};

void add_duration(CLI::App& command, const std::string& flag, double& seconds, const std::string& help) {
  const auto take = [flag, &seconds](const std::string& text) {
    const std::optional<double> parsed = parse_duration(text);
    if (!parsed)
      throw CLI::ValidationError(flag, quote(text) + " is no duration; write it like 0.5s, 55m or 2h");
    seconds = *parsed;
  };
  command.add_option_function<std::string>(flag, take, help)->type_name("T");
}

void add_shard(CLI::App& command, std::optional<Shard>& shard) {
  const auto take = [&shard](const std::string& text) {
    const std::size_t slash = text.find('/');
    const std::optional<int> index = parse_count(std::string_view(text).substr(0, slash));
    const std::optional<int> count =
        slash == std::string::npos ? std::nullopt : parse_count(std::string_view(text).substr(slash + 1));
    if (!index || !count || *index >= *count)
      throw CLI::ValidationError("--shard", quote(text) + " is not I/N with I from 0 to N - 1");
    shard = Shard{*index, *count};
  };
  command
      .add_option_function<std::string>("--shard", take,
                                        "Take only share I of N of the work; I counts from 0")
      ->type_name("I/N");
}

void add_job_options(CLI::App& command, LoadRequest& request) {
  command.add_option("FILE", request.files, "Job files, or the manifest.json of a result")->required();
  command.add_option("--set", request.assignments, "Change a setting, as in heat.k=0.1; repeatable")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  command
      .add_option_function<std::string>(
          "--out", [&request](const std::string& folder) { request.out = folder; },
          "Write each job to DIR/<name>")
      ->type_name("DIR");
}

void add_memory(CLI::App& command) {
  const auto take = [](const std::string& text) {
    const std::optional<double> bytes = parse_size(text);
    if (!bytes)
      throw CLI::ValidationError("--memory", quote(text) + " is no size; write it like 512M or 1.5G");
    cap_host_memory(*bytes);
  };
  command
      .add_option_function<std::string>("--memory", take,
                                        "The most host memory to plan with; by default what is free")
      ->type_name("SIZE");
}

void add_machine_options(CLI::App& command, Arguments& arguments) {
  add_memory(command);
  command.add_option("--device", arguments.run.device, "auto (default), cpu, gpu or gpu:N")
      ->check([](const std::string& text) {
        return is_device_request(text) ? "" : quote(text) + " is not auto, cpu, gpu or gpu:N";
      });
  command
      .add_option("--threads", arguments.run.threads, "CPU threads; by default all that the process may use")
      ->check(CLI::Range(1, kMostThreads));
  command.add_option("--log-level", arguments.log_level, "info by default")
      ->check(CLI::IsMember(log::level_names()));
  command.add_option("--log-format", arguments.log_format, "text by default")
      ->check(CLI::IsMember({"text", "json"}));
}

void add_trust(CLI::App& command, Trust& trust) {
  command.add_flag_callback(
      "--trust-times", [&trust] { trust = Trust::times; },
      "Take a finished file with the same size, inode and times as unchanged, without reading it");
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  add_job_options(command, arguments.request);
  add_machine_options(command, arguments);
  add_duration(command, "--max-time", arguments.run.max_seconds,
               "Stop cleanly, with exit code 75, within this time");
  add_duration(command, "--checkpoint-every", arguments.run.checkpoint_seconds, "10m by default");
  add_trust(command, arguments.run.trust);
  command.add_flag("--force", arguments.run.force, "Remove the results of another job from an output folder");
  command.add_flag("--extend", arguments.run.extends,
                   "Let a heat job that only has other steps go on from its folder");
}

/// The options of `submit` that its tasks are given too, as they were typed.
std::vector<std::string> arguments_for_tasks(const CLI::App& submit) {
  std::vector<std::string> words;
  for (const char* flag : {"--device", "--threads", "--memory", "--max-time", "--checkpoint-every",
                           "--log-level", "--log-format"}) {
    if (submit.count(flag) != 0) words.insert(words.end(), {flag, submit.get_option(flag)->results().back()});
  }
  for (const char* flag : {"--trust-times", "--extend"}) {
    if (submit.count(flag) != 0) words.emplace_back(flag);
  }
  return words;
}

/// CLI11 would only say that the word was not expected.
void require_command(const CLI::App& app, const std::string& word) {
  const std::vector<std::string> names = mapped(app.get_subcommands({}), &CLI::App::get_name);
  if (std::ranges::count(names, word) != 0) return;
  const bool is_file = exists(word) && !is_folder(word);
  throw UsageError("unknown command " + quote(word) +
                   (is_file ? "; to run this file, put run before it" : suggest(word, names)));
}

ExitCode parse_and_run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Runs image filter chains and heat simulations from YAML job files.", "gridkiln");
  app.set_version_flag("--version", std::string("gridkiln ") + kVersion);
  app.require_subcommand(0, 1);
  app.option_defaults()->take_last();

  CLI::App& run = *app.add_subcommand("run", "Check every job, then run what is not done yet");
  add_run_options(run, arguments);
  add_shard(run, arguments.run.shard);
  run.add_flag("--mpi", arguments.uses_mpi,
               "Divide each simulation among the ranks that mpiexec or srun starts");

  CLI::App& plan = *app.add_subcommand("plan", "Check jobs and show their state, without running them");
  add_job_options(plan, arguments.request);
  add_shard(plan, arguments.run.shard);
  add_trust(plan, arguments.run.trust);
  plan.add_flag("--json", arguments.as_json, "Print JSON");
  plan.add_option("--preview", arguments.preview,
                  "Draw each simulation's geometry and cells into this folder")
      ->type_name("DIR");

  CLI::App& verify = *app.add_subcommand("verify", "Check finished folders against their manifests");
  verify.add_option("DIR", arguments.name, "An output folder, or a tree of them")
      ->required()
      ->check(CLI::ExistingDirectory);
  verify.add_flag("--rerun", arguments.reruns, "Also recompute in a scratch folder, and compare the values");
  add_machine_options(verify, arguments);

  CLI::App& submit = *app.add_subcommand("submit", "Submit the jobs to Slurm; options after -- go to sbatch");
  add_run_options(submit, arguments);
  CLI::Option* shards =
      submit.add_option("--shards", arguments.submit.shards, "The number of tasks in an array")
          ->check(CLI::Range(1, kMostShards));
  submit
      .add_option("--ranks", arguments.submit.ranks, "Instead, divide each simulation among this many tasks")
      ->check(CLI::Range(1, kMostShards))
      ->excludes(shards);
  submit
      .add_option("--max-requeues", arguments.submit.max_requeues,
                  "How often a task may requeue itself; 20 by default")
      ->check(CLI::NonNegativeNumber);
  const CLI::Option* mpi = submit.add_option("--mpi")->expected(0, 1)->group("");  // hidden, and only refused
  submit.add_flag("--dry-run", arguments.submit.is_dry_run, "Print the script, and submit and write nothing");

  CLI::App& filters = *app.add_subcommand("filters", "Describe the image filters");
  filters.add_option("NAME", arguments.name, "One filter");
  const CLI::App& schema = *app.add_subcommand("schema", "Print a JSON Schema of job files, for editors");
  const CLI::App& devices = *app.add_subcommand("devices", "List the GPUs, or say why there are none");

  const std::vector<std::string> words(argv, argv + argc);
  if (const auto dashes = std::ranges::find(words, "--");
      argc > 1 && words[1] == "submit" && dashes != words.end()) {
    arguments.submit.sbatch_options.assign(dashes + 1, words.end());
    argc = static_cast<int>(dashes - words.begin());
  }
  if (argc > 1 && !words[1].starts_with('-')) require_command(app, words[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 && std::ranges::count(words, "--mpi") != 0 &&
        !ranks::speaks_for_all_tasks())
      return ExitCode::usage;
    return app.exit(error) == 0 ? ExitCode::done : ExitCode::usage;
  }

  log::configure(arguments.log_level, arguments.log_format == "json");
  set_thread_count(arguments.run.threads > 0 ? arguments.run.threads : usable_cpus());
  if (arguments.uses_mpi) return mpi_command(arguments.request, arguments.run);
  if (run.parsed()) return run_command(arguments.request, arguments.run);
  if (plan.parsed())
    return plan_command(arguments.request, arguments.run, arguments.as_json, arguments.preview);
  if (verify.parsed()) return verify_command(arguments.name, arguments.reruns, arguments.run);
  if (filters.parsed()) return filters_command(arguments.name);
  if (schema.parsed()) return schema_command();
  if (devices.parsed()) return devices_command();
  if (!submit.parsed()) throw UsageError(app.help());
  if (mpi->count() > 0)
    throw UsageError("submit takes --ranks N in place of --mpi; for srun's --mpi, set SLURM_MPI_TYPE");
  if (shards->count() == 0 && arguments.submit.ranks == 0)
    throw UsageError("--shards is required, or --ranks");
  arguments.submit.run_arguments = arguments_for_tasks(submit);
  return submit_command(arguments.request, arguments.run, arguments.submit);
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
      std::fflush(stdout) != 0) {  // NOLINT(bugprone-suspicious-stringview-data-usage)
    throw FileError("write", "standard output", errno);
  }
}

ExitCode run_command_line(int argc, char** argv) {
  // Past a file size limit a write should fail with its cause, not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  return reporting_failures([&] { return parse_and_run(argc, argv); });
}

ExitCode reporting_failures(const std::function<ExitCode()>& command) {
  try {
    return command();
  } catch (const UsageError& error) {
    log::mistakes(error.what());
    return ExitCode::usage;
  } catch (const DeviceUnusable& error) {
    log::error("{}", error.what());
    return ExitCode::device_unusable;
  } catch (const std::exception& error) {
    log::error("{}", cause_of(error));
    return ExitCode::failed;
  }
}

}  // namespace gridkiln
