#pragma once

// What this process may really use, which under a scheduler is less than the machine has.
#include <cstddef>
#include <exception>
#include <string>

namespace gridkiln {

/// The least of the affinity mask, the cgroup's quota and SLURM_CPUS_PER_TASK. Tests pass a made-up `root`.
/// `sharers` is the number of processes that divide the first two among them.
int usable_cpus(const std::string& root = "", int sharers = 1);

/// Makes this process, and those that it forks, plan with no more than that. Call it before any thread
/// starts.
void cap_host_memory(double bytes);
/// The end of a message, with a cap that leaves so many bytes more; empty if there is none.
std::string advice_on_cap(std::size_t lacking);

/// To the system, so that it counts as free.
void return_freed_memory();

/// The least of what the machine, the cgroup, the address-space limit and that cap leave.
std::size_t free_host_memory(const std::string& root = "");

/// Throws OutOfMemory.
void require_host_memory(std::size_t bytes);

/// What to tell the user of an exception; a failed allocation has no words of its own.
std::string cause_of(const std::exception& error);

/// Raises the limit as far as allowed, and returns it.
std::size_t open_file_limit();

}  // namespace gridkiln
