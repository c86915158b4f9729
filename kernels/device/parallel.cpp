#include "kernels/device/parallel.hpp"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <memory>
#include <utility>

namespace gridkiln {
namespace {

struct Pool {
  explicit Pool(int threads) : limit(tbb::global_control::max_allowed_parallelism, threads), arena(threads) {}
  tbb::global_control limit;
  tbb::task_arena arena;
};

std::unique_ptr<Pool>& pool() {
  static auto instance = std::make_unique<Pool>(tbb::this_task_arena::max_concurrency());
  return instance;
}

thread_local bool keeps_to_itself = false;

struct Solitude {
  bool before = std::exchange(keeps_to_itself, true);
  ~Solitude() { keeps_to_itself = before; }
};

}  // namespace

void set_thread_count(int threads) {
  pool().reset();  // of two limits that are alive at once, the lower would hold
  pool() = std::make_unique<Pool>(threads);
}

int thread_count() { return keeps_to_itself ? 1 : pool()->arena.max_concurrency(); }

void parallel_ranges(std::int64_t count, std::int64_t grain,
                     const std::function<void(std::int64_t, std::int64_t)>& body) {
  if (count <= 0) return;
  if (count <= grain || thread_count() == 1) {
    body(0, count);
    return;
  }
  pool()->arena.execute([&] {
    // Isolation keeps a thread that waits for an inner loop from starting a second outer item.
    tbb::this_task_arena::isolate([&] {
      // Without a context of its own, an exception in an outer loop would cut this one short unnoticed.
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::parallel_for(
          tbb::blocked_range<std::int64_t>(0, count, static_cast<std::size_t>(grain)),
          [&](const auto& range) { body(range.begin(), range.end()); }, context);
    });
  });
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  parallel_ranges(count, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) body(index);
  });
}

void side_by_side(std::int64_t count, int threads, const std::function<void(std::int64_t)>& body) {
  std::atomic<std::int64_t> next = 0;
  parallel_for(threads, [&](std::int64_t /*thread*/) {
    const Solitude solitude;
    for (std::int64_t index = next++; index < count; index = next++) body(index);
  });
}

}  // namespace gridkiln
