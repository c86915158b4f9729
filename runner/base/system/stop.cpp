#include "runner/base/system/stop.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

namespace gridkiln {
namespace {

constexpr std::array<std::pair<int, const char*>, 4> kSignals{
    {{SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}, {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}}};

std::atomic<int> caught_signal = 0;
std::atomic<pid_t> signal_receiver = 0;

extern "C" void remember_signal(int number) {
  const int error = errno;
  caught_signal = number;
  if (const pid_t receiver = signal_receiver; receiver != 0) kill(receiver, number);
  errno = error;
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = remember_signal;
  action.sa_flags = SA_RESTART;
  for (const auto& [number, name] : kSignals) sigaction(number, &action, nullptr);
}

void pass_stop_signals_to(pid_t process) {
  signal_receiver = process;
  if (caught_signal != 0) remember_signal(caught_signal);
}

bool StopControl::should_stop(double needed, bool saves_progress) const {
  return caught_signal != 0 ||
         ((has_progressed_ || saves_progress) && clock_.seconds() + needed >= max_seconds_);
}

bool StopControl::should_stop_waiting() const {
  return caught_signal != 0 || clock_.seconds() >= max_seconds_;
}

bool StopControl::should_stop_checking(double needed) {
  constexpr double kMoment = 0.1;
  const double now = clock_.seconds();
  double none = -1;
  first_check_.compare_exchange_strong(none, now);
  return caught_signal != 0 || (now + needed >= max_seconds_ && now >= first_check_ + kMoment);
}

bool StopControl::is_signalled() { return caught_signal != 0; }

int StopControl::signal() { return caught_signal; }

std::string StopControl::reason() {
  for (const auto& [number, name] : kSignals) {
    if (number == caught_signal) return name;
  }
  return "--max-time";
}

}  // namespace gridkiln
