#include "kernels/device/thread_pool.hpp"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <memory>

namespace gridkiln::thread_pool {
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

}  // namespace

void resize(int threads) {
  pool().reset();  // of two limits that are alive at once, the lower would hold
  pool() = std::make_unique<Pool>(threads);
}

int size() { return pool()->arena.max_concurrency(); }

void share(std::int64_t count, std::int64_t grain,
           const std::function<void(std::int64_t, std::int64_t)>& body) {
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

void offer(std::function<void()> task) { pool()->arena.enqueue(std::move(task)); }

}  // namespace gridkiln::thread_pool
