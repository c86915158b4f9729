#include "runner/base/system/process.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "runner/base/system/crash_guard.hpp"
#include "runner/base/system/log.hpp"
#include "runner/base/system/stop.hpp"
#include "runner/base/text/units.hpp"

namespace gridkiln {
namespace {

/// A damaged heap may be noticed after its file is done; a fault that keeps coming then is no codec's.
constexpr int kMostCrashesBetweenTasks = 3;

// The sanitizers cannot follow a fork of a process in which a library has started threads.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCanFork = false;
#else
constexpr bool kCanFork = true;
#endif

struct Ending {
  bool was_signalled = false;
  int number = 0;  // the signal, or the exit code

  [[nodiscard]] bool is_from_outside() const {
    constexpr std::array kFaults{SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    return was_signalled && std::ranges::count(kFaults, number) == 0;
  }
  [[nodiscard]] std::string cause() const { return was_signalled ? strsignal(number) : "it called exit"; }
};

Ending wait_for_worker(pid_t worker) {
  pass_stop_signals_to(worker);
  // It is reaped only once no signal can go to its number, which another process may get then.
  siginfo_t ended{};
  while (waitid(P_PID, worker, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
  pass_stop_signals_to(0);
  waitpid(worker, nullptr, 0);
  return {ended.si_code != CLD_EXITED, ended.si_status};
}

int end_as(Ending ending) {
  if (!ending.was_signalled) return ending.number;
  const rlimit no_core{};  // it would replace the worker's
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(ending.number, SIG_DFL);
  std::raise(ending.number);
  return 128 + ending.number;  // the first process of a container cannot kill itself
}

/// Libraries that start threads as they are loaded, such as log4cplus, wait for them at exit, and a fork has
/// none of them. Exit handlers run newest first, so this skips just those that the supervisor will run.
void skip_inherited_exit_handlers() {
  const auto leave = [](int code, void*) {
    std::fflush(nullptr);
    _exit(code);
  };
  on_exit(leave, nullptr);
}

int be_worker(const std::function<int()>& work, pid_t supervisor, std::optional<int>& result) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor) std::raise(SIGKILL);
  skip_inherited_exit_handlers();
  try {
    return result.emplace(work());
  } catch (...) {
    result = 1;
    throw;
  }
}

}  // namespace

int supervise(const std::function<int()>& work) {
  if (!kCanFork) return work();
  CrashHistory history;
  const SharedArray<std::optional<int>> result(1);
  const pid_t supervisor = getpid();
  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, there is no exit code to wait for
  for (int between_tasks = 0;;) {
    const pid_t worker = fork();
    if (worker == 0) return be_worker(work, supervisor, result[0]);
    if (worker < 0) return work();  // at a limit on processes, better unguarded than not at all
    const Ending ending = wait_for_worker(worker);
    if (ending.is_from_outside()) return end_as(ending);
    if (result[0]) return ending.was_signalled ? *result[0] : ending.number;
    if (history.has_seen_outputs()) between_tasks = 0;
    const std::size_t in_flight = history.note_crash(ending.cause());
    if (in_flight == 0 && (!history.has_seen_tasks() || ++between_tasks > kMostCrashesBetweenTasks))
      return end_as(ending);
    log::warn("the run crashed ({}) with {} in flight; going on from there", ending.cause(),
              counted(in_flight, "file"));
  }
}

}  // namespace gridkiln
