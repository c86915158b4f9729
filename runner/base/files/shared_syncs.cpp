#include "runner/base/files/shared_syncs.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <fstream>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/device/parallel.hpp"
#include "runner/base/files/paths.hpp"

namespace gridkiln {
namespace {

constexpr int kFewestToShare = 8;
constexpr int kMostAtOnce = 64;

/// A sync of a whole file system also waits for what other programs have written there.
bool is_little_unwritten() {
  constexpr std::uint64_t kMostKiB = 256 << 10;
  std::ifstream figures("/proc/meminfo");
  std::string name;
  std::uint64_t unwritten = 0;
  for (std::uint64_t size = 0; figures >> name >> size;) {
    if (name == "Dirty:") unwritten = size;
    if (name == "Writeback:") return unwritten + size <= kMostKiB;
    figures.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return false;
}

/// Threads that take turns at the CPUs, and meet at their syncs.
class SyncGroup {
 public:
  /// `whole` is the device whose files one `syncfs` makes safe, if any. Other syncs only overlap.
  SyncGroup(int cpus, std::optional<dev_t> whole) : free_cpus_(cpus), whole_(whole) {}

  /// Before a thread starts, or the others might not wait for it.
  void expect_thread() {
    const std::scoped_lock lock(mutex_);
    ++running_;
  }

  void forget_thread() {
    const std::scoped_lock lock(mutex_);
    if (--running_ == 0) round_->changed.notify_one();
  }

  void take_cpu() {
    std::unique_lock lock(mutex_);
    cpu_is_free_.wait(lock, [&] { return free_cpus_ > 0; });
    --free_cpus_;
  }

  void give_cpu() {
    const std::scoped_lock lock(mutex_);
    ++free_cpus_;
    cpu_is_free_.notify_one();
  }

  int sync(int descriptor) {
    give_cpu();
    struct stat status{};
    const bool can_meet = whole_ && fstat(descriptor, &status) == 0 && status.st_dev == *whole_;
    const int result = can_meet ? meet(descriptor) : fsync(descriptor);
    const int error = errno;
    take_cpu();
    errno = error;
    return result;
  }

 private:
  struct Round {
    std::condition_variable changed;
    int threads = 0;
    std::optional<bool> has_synced;
  };

  /// Waits until no thread runs. One of them then syncs for all, or leaves each to sync its own file.
  int meet(int descriptor) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Round> round = round_;
    ++round->threads;
    --running_;
    round->changed.wait(lock, [&] { return round->has_synced || (running_ == 0 && round == round_); });
    if (const std::optional<bool> has_synced = round->has_synced) {
      lock.unlock();
      // This only asks whether the file's writes failed, which `syncfs` does not tell before Linux 5.8.
      return *has_synced ? sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE) : fsync(descriptor);
    }
    running_ = round->threads;
    round_ = std::make_shared<Round>();
    lock.unlock();
    const bool is_for_all =
        round->threads >= kFewestToShare / 2 && is_little_unwritten() && syncfs(descriptor) == 0;
    // In any case: ext4 without a journal writes its tables only after `syncfs` has flushed the disk's cache.
    const int result = fsync(descriptor);
    lock.lock();
    round->has_synced = is_for_all && result == 0;
    round->changed.notify_all();
    return result;
  }

  std::mutex mutex_;
  std::condition_variable cpu_is_free_;
  int free_cpus_;
  int running_ = 0;  // the threads that may yet come to this round
  std::shared_ptr<Round> round_ = std::make_shared<Round>();
  std::optional<dev_t> whole_;
};

thread_local SyncGroup* own_group = nullptr;

/// The stacks and heaps of more threads would count against it.
bool has_address_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/// For NFS, Lustre and FUSE, `syncfs` does not promise what `fsync` does.
bool is_local_disk(const struct statfs& system) {
  return system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC;
}

}  // namespace

void for_each_sharing_syncs(std::string folder, std::int64_t count,
                            const std::function<void(std::int64_t)>& body) {
  if (count < std::max(kFewestToShare, thread_count()) || has_address_limit())
    return parallel_for(count, body);
  while (!exists(folder) && folder.size() > 1) folder = parent_of(folder);
  struct statfs system{};
  struct stat status{};
  if (statfs(folder.c_str(), &system) != 0 || stat(folder.c_str(), &status) != 0 ||
      system.f_type == TMPFS_MAGIC)
    return parallel_for(count, body);

  SyncGroup group(thread_count(), is_local_disk(system) ? std::optional(status.st_dev) : std::nullopt);
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag has_failed;
  std::exception_ptr failure;
  const auto work = [&] {
    const Solitude solitude;
    own_group = &group;
    group.take_cpu();
    try {
      for (std::int64_t index = next++; index < count; index = next++) body(index);
    } catch (...) {
      if (!has_failed.test_and_set()) failure = std::current_exception();
    }
    group.give_cpu();
    group.forget_thread();
    own_group = nullptr;
  };
  const std::int64_t wanted = std::min<std::int64_t>(count, std::max(kMostAtOnce, thread_count()));
  std::vector<std::jthread> threads;
  threads.reserve(wanted);
  group.expect_thread();
  try {
    while (std::ssize(threads) + 1 < wanted) {
      group.expect_thread();
      threads.emplace_back(work);
    }
  } catch (const std::system_error&) {
    group.forget_thread();  // fewer will do
  }
  work();
  threads.clear();
  if (failure) std::rethrow_exception(failure);
}

int sync_descriptor(int descriptor) {
  return own_group != nullptr ? own_group->sync(descriptor) : fsync(descriptor);
}

}  // namespace gridkiln
