#include "runner/system/stop.hpp"

#include <array>
#include <csignal>
#include <utility>

namespace gridkiln {
namespace {

constexpr std::array<std::pair<int, const char*>, 4> kSignals{
    {{SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}, {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}}};

std::atomic<int> caught_signal = 0;

extern "C" void remember_signal(int number) { caught_signal = number; }

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = remember_signal;
  action.sa_flags = SA_RESTART;
  for (const auto& [number, name] : kSignals) sigaction(number, &action, nullptr);
}

bool StopControl::should_stop(double needed, bool saves_progress) const {
  return caught_signal != 0 ||
         ((has_progressed_ || saves_progress) && clock_.seconds() + needed >= max_seconds_);
}

bool StopControl::should_stop_waiting() const {
  return caught_signal != 0 || clock_.seconds() >= max_seconds_;
}

std::string StopControl::reason() {
  for (const auto& [number, name] : kSignals) {
    if (number == caught_signal) return name;
  }
  return "--max-time";
}

}  // namespace gridkiln
