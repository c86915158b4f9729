#include <doctest/doctest.h>

#include "runner/base/system/progress.hpp"
#include "runner/base/system/resources.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;

TEST_CASE("a cgroup's limits hold, wherever in its ancestry they are set") {
  const testing::Sandbox root;
  root.write("proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:   8000000 kB\n");
  CHECK(free_host_memory(root.path("")) == 8'192'000'000);
  SUBCASE("version 2") {
    root.write("proc/self/cgroup", "0::/slurm/job\n");
    root.write("sys/fs/cgroup/slurm/job/memory.max", "max\n");
    root.write("sys/fs/cgroup/slurm/memory.max", "5000\n");
    root.write("sys/fs/cgroup/slurm/memory.stat", "anon 1000\nfile 3000\n");
    root.write("sys/fs/cgroup/slurm/cpu.max", "50000 100000\n");
  }
  SUBCASE("version 1") {
    root.write("proc/self/cgroup", "4:cpu,cpuacct:/job\n3:memory:/job\n");
    root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
    root.write("sys/fs/cgroup/memory/job/memory.stat", "total_cache 3000\ntotal_rss 1000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  }
  CHECK(free_host_memory(root.path("")) == 4000);
  CHECK(usable_cpus(root.path("")) == 1);
}

TEST_CASE("progress counts only this run's work towards the rate") {
  const Progress::Work work{"room", 100, 1000, "steps", "cell", 1e6};
  CHECK(Progress::describe(work, 150, 15, true) ==
        "room [####------------] 25% 250/1000 steps, 10 Mcell/s, 1m15s left");
}
