#pragma once

#include "kernels/device/device.hpp"
#include "runner/base/system/stop.hpp"
#include "runner/job/planned_job.hpp"

namespace gridkiln {
namespace ranks {
class World;
class Worker;
}  // namespace ranks

struct ChosenDevice {
  Device device;
  std::string gpu_name;
};

/// What every driver is told about the run.
struct RunContext {
  /// Opening a GPU takes longer than checking thousands of finished files, so it waits for the first need.
  std::function<const ChosenDevice&()> chosen_device = nullptr;
  PlanOptions options;
  double checkpoint_seconds = 0;
  StopControl& stop;
  std::string command = unique_token();  // the same in every worker of one command
  ranks::World* world = nullptr;         // if this is rank 0 of several

  [[nodiscard]] Device device() const { return chosen_device().device; }
};

/// From best to worst: while work is left untried, a stop outranks a failure.
enum class Outcome : std::uint8_t { done, failed, stopped };

/// A job to run, and where its outcome goes. That says `stopped` until there is another.
struct Task {
  const PlannedJob* planned;
  Outcome* outcome;
};

}  // namespace gridkiln
