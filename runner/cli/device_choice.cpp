#include "runner/cli/commands.hpp"

#include <future>

#include "kernels/device/parallel.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {
namespace {

constexpr std::string_view kNumbered = "gpu:";

/// Written while the choice is made, which all that use the device wait for.
std::string& fallback_cause() {
  static std::string cause;
  return cause;
}

/// The variable by which Slurm, LSF or Grid Engine says that it granted a GPU, or null.
const char* scheduler_grant() {
  if (const char* count = std::getenv("SLURM_GPUS_ON_NODE");
      count != nullptr && parse_count(count).value_or(0) > 0)
    return "SLURM_GPUS_ON_NODE";
  for (const char* name : {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "CUDA_VISIBLE_DEVICES_ORIG", "SGE_HGR_gpu"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return name;
  }
  return nullptr;
}

ChosenDevice open_numbered(std::optional<int> number, int place) {
  const GpuSurvey survey = survey_gpus();
  if (survey.gpus.empty()) throw DeviceError(survey.why_none);
  const int index = number.value_or(place % static_cast<int>(survey.gpus.size()));
  if (index >= std::ssize(survey.gpus)) {
    throw DeviceError(fmt::format("there is no gpu:{}; the last is gpu:{}", index, survey.gpus.size() - 1));
  }
  open_gpu({index});
  return {{index}, survey.gpus[index].name};
}

ChosenDevice choose_now(const std::string& request, int place) {
  const std::string on_cpu = "using " + device_text({});
  if (request == "cpu") {
    log::info("{}", on_cpu);
    return {};
  }
  try {
    ChosenDevice chosen = open_numbered(
        request.starts_with(kNumbered) ? parse_count(request.substr(kNumbered.size())) : std::nullopt, place);
    log::info("using {}", device_text(chosen));
    return chosen;
  } catch (const DeviceError& error) {
    if (request != "auto") throw DeviceUnusable("cannot use --device " + request + ": " + error.what());
    if (const char* grant = scheduler_grant()) {
      throw DeviceUnusable(std::string("the scheduler granted a GPU (") + grant +
                           " is set), but it cannot be used: " + error.what());
    }
    fallback_cause() = std::string("there is no usable GPU: ") + error.what();
    log::info("{}, since {}", on_cpu, fallback_cause());
    return {};
  }
}

}  // namespace

bool is_device_request(const std::string& text) {
  return text == "auto" || text == "cpu" || text == "gpu" ||
         (text.starts_with(kNumbered) && parse_count(text.substr(kNumbered.size())));
}

std::string why_on_cpu() { return fallback_cause(); }

std::string device_text(const ChosenDevice& chosen) {
  if (chosen.device.is_gpu()) return fmt::format("gpu:{}, {}", chosen.device.gpu, chosen.gpu_name);
  return fmt::format("the CPU with {}{}", thread_count(), thread_count() == 1 ? " thread" : " threads");
}

std::function<const ChosenDevice&()> choose_device(const std::string& request, int place) {
  const std::shared_future<ChosenDevice> choice =
      std::async(std::launch::deferred, choose_now, request, place);
  if (request != "auto" || scheduler_grant() != nullptr) choice.get();
  return [choice]() -> const ChosenDevice& { return choice.get(); };
}

}  // namespace gridkiln
