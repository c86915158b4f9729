#include "runner/base/system/resources.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "kernels/device/device.hpp"
#include "runner/base/files/files.hpp"
#include "runner/base/files/paths.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

std::optional<double> host_memory_cap;
double held_at_start = 0;  // by the libraries, on top of that

std::string read_or_empty(const std::string& path) {
  try {
    return exists(path) ? read_file(path) : "";
  } catch (const FileError&) {
    return "";
  }
}

/// The positive number after `label`; none for "max" or -1.
std::optional<double> number_after(const std::string& text, const std::string& label = "") {
  const std::size_t found = text.find(label);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = std::min(text.find_first_not_of(" \t", found + label.size()), text.size());
  double value = 0;
  std::from_chars(text.data() + start, text.data() + text.size(), value);
  return value > 0 ? std::optional(value) : std::nullopt;
}

std::optional<double> number_in(const std::string& path) { return number_after(read_or_empty(path)); }

double own_bytes(const std::string& root, const char* label) {
  return number_after(read_or_empty(root + "/proc/self/status"), label).value_or(0) * 1024;
}

/// The folders of this process's cgroup and of those above it, in version 1 and 2; each may set a limit.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  for (const std::string& line : split(read_or_empty(root + "/proc/self/cgroup"), '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3 ||
        (!fields[1].empty() && std::ranges::count(split(fields[1], ','), controller) == 0))
      continue;
    for (std::string group = fields[2];; group = parent_of(group)) {
      folders.push_back(root + "/sys/fs/cgroup/" + fields[1] + group);
      if (group.size() <= 1) break;
    }
  }
  return folders;
}

}  // namespace

int usable_cpus(const std::string& root, int sharers) {
  std::vector<cpu_set_t> mask(16);  // one holds 1,024 CPUs
  const std::size_t mask_bytes = mask.size() * sizeof(cpu_set_t);
  double cpus = sched_getaffinity(0, mask_bytes, mask.data()) == 0 ? CPU_COUNT_S(mask_bytes, mask.data()) : 1;
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    const std::string both = read_or_empty(folder + "/cpu.max");
    const auto quota = both.empty() ? number_in(folder + "/cpu.cfs_quota_us") : number_after(both);
    const auto period = both.empty() ? number_in(folder + "/cpu.cfs_period_us") : number_after(both, " ");
    if (quota && period) cpus = std::min(cpus, std::ceil(*quota / *period));
  }
  cpus /= sharers;
  if (const char* granted = std::getenv("SLURM_CPUS_PER_TASK"))
    cpus = std::min(cpus, number_after(granted).value_or(cpus));
  return std::max(1, static_cast<int>(cpus));
}

void cap_host_memory(double bytes) {
  host_memory_cap = bytes;
  held_at_start = own_bytes("", "RssAnon:");
  // Or each thread's heap would come to keep freed arrays of up to 32 MiB.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

std::string advice_on_cap(std::size_t lacking) {
  constexpr double kLeeway = 1.05;  // what the process holds varies a little
  return host_memory_cap
             ? fmt::format("; try --memory {:.0f}M",
                           std::ceil((*host_memory_cap + static_cast<double>(lacking)) * kLeeway / 0x1p20))
             : "";
}

void return_freed_memory() { malloc_trim(0); }

std::size_t free_host_memory(const std::string& root) {
  double bytes = number_after(read_or_empty(root + "/proc/meminfo"), "MemAvailable:").value_or(1e15) * 1024;
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    const bool is_version_2 = exists(folder + "/memory.max");
    const std::optional<double> limit =
        number_in(folder + (is_version_2 ? "/memory.max" : "/memory.limit_in_bytes"));
    if (!limit) continue;
    // The page cache counts against the limit too, but gives way.
    const std::string usage = "\n" + read_or_empty(folder + "/memory.stat");
    const double held = number_after(usage, is_version_2 ? "\nanon " : "\ntotal_rss ").value_or(0) +
                        number_after(usage, is_version_2 ? "\nshmem " : "\ntotal_shmem ").value_or(0);
    bytes = std::min(bytes, *limit - held);
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - own_bytes(root, "VmSize:"));
  if (host_memory_cap)
    bytes = std::min(bytes, *host_memory_cap + held_at_start - own_bytes(root, "RssAnon:"));
  return static_cast<std::size_t>(std::max(bytes, 0.0));
}

void require_host_memory(std::size_t bytes) {
  constexpr std::size_t kNotWorthAsking = std::size_t{16} << 20U;
  if (bytes < kNotWorthAsking) return;
  if (const std::size_t available = free_host_memory(); bytes > available)
    throw OutOfMemory("host", bytes, available);
}

std::string cause_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of host memory" : error.what();
}

std::size_t open_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace gridkiln
