// The commands that describe the program and the machine.

#include "kernels/device/device.hpp"
#include "runner/base/mapped.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/strings.hpp"
#include "runner/base/text/units.hpp"
#include "runner/cli/commands.hpp"
#include "runner/engine/kinds.hpp"
#include "runner/jobs/image/filters/filter_table.hpp"

namespace gridkiln {

ExitCode filters_command(const std::string& name) {
  std::vector<std::string> texts;
  for (const config::FilterRow& row : config::filter_table()) {
    if (!name.empty() && name != row.name) continue;
    std::string& text =
        texts.emplace_back(fmt::format("{}\n  {}\n  example: {}\n", row.name, row.help, row.example_step()));
    for (const config::Key& key : row.fields) {
      const char* without_default = key.is_required ? "required" : "optional";
      text += fmt::format("    {}: {}; {}\n      {}\n", key.key, key.type->describe(),
                          key.fallback.empty() ? without_default : "default " + key.fallback, key.help);
    }
  }
  if (texts.empty())
    throw UsageError("unknown filter " + quote(name) +
                     suggest(name, mapped(config::filter_table(), &config::FilterRow::name)));
  print(join(texts, "\n"));
  return ExitCode::done;
}

ExitCode schema_command() {
  print(job_format().schema());
  return ExitCode::done;
}

ExitCode devices_command() {
  const GpuSurvey survey = survey_gpus();
  for (std::size_t index = 0; index < survey.gpus.size(); ++index) {
    const GpuInfo& gpu = survey.gpus[index];
    print(fmt::format("gpu:{}  {}, {}, compute capability {}.{}\n", index, gpu.name,
                      with_prefix(static_cast<double>(gpu.memory), "B"), gpu.major, gpu.minor));
  }
  if (survey.gpus.empty()) print("no GPU: " + survey.why_none + "\n");
  print(fmt::format("cpu    {} usable, {} free\n", usable_cpus(),
                    with_prefix(static_cast<double>(free_host_memory()), "B")));
  return ExitCode::done;
}

}  // namespace gridkiln
