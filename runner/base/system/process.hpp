#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gridkiln {

/// Runs a program from the PATH, without a shell, and returns its standard output. Throws unless it succeeds.
std::string output_of(const std::vector<std::string>& command);

/// The command that starts this program again.
std::string own_program();

/// Calls `work` in a child process, the worker, and again in a new one whenever a codec has crashed, aborted
/// or exited under a CrashGuard. `work` must go on from where it was.
///
/// Returns twice, as fork does: in the last worker with what `work` returns or throws, and here with that
/// worker's exit code. Stop signals are passed on, and whatever else kills one of the two kills the other.
/// Call it before any thread is started or a GPU opened.
int supervise(const std::function<int()>& work);

}  // namespace gridkiln
