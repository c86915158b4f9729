#pragma once

#include <functional>

namespace gridkiln {

/// Calls `work` in a child process, the worker, and again in a new one whenever a codec has crashed, aborted
/// or exited under a CrashGuard. `work` must go on from where it was.
///
/// Returns twice, as fork does: in the last worker with what `work` returns or throws, and here with that
/// worker's exit code. Stop signals are passed on, and whatever else kills one of the two kills the other.
/// Call it before any thread is started or a GPU opened.
int supervise(const std::function<int()>& work);

}  // namespace gridkiln
