#include "kernels/device/device.hpp"
#include "runner/base/system/resources.hpp"
#include "runner/base/text/units.hpp"
#include "runner/cli/commands.hpp"

namespace gridkiln {

ExitCode devices_command() {
  const GpuSurvey survey = survey_gpus();
  for (std::size_t index = 0; index < survey.gpus.size(); ++index) {
    const GpuInfo& gpu = survey.gpus[index];
    print("gpu:" + std::to_string(index) + "  " + gpu.name + ", " +
          with_prefix(static_cast<double>(gpu.memory), "B") + ", compute capability " +
          std::to_string(gpu.major) + "." + std::to_string(gpu.minor) + "\n");
  }
  if (survey.gpus.empty()) print("no GPU: " + survey.why_none + "\n");
  print("cpu    " + std::to_string(usable_cpus()) + " usable, " +
        with_prefix(static_cast<double>(free_host_memory()), "B") + " free\n");
  return ExitCode::done;
}

}  // namespace gridkiln
