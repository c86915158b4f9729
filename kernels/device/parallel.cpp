#include "kernels/device/parallel.hpp"

#include <atomic>
#include <utility>

#include "kernels/device/thread_pool.hpp"

namespace gridkiln {
namespace {

thread_local bool keeps_to_itself = false;

}  // namespace

Solitude::Solitude() : before_(std::exchange(keeps_to_itself, true)) {}
Solitude::~Solitude() { keeps_to_itself = before_; }

void set_thread_count(int threads) { thread_pool::resize(threads); }

int thread_count() { return keeps_to_itself ? 1 : thread_pool::size(); }

void parallel_ranges(std::int64_t count, std::int64_t grain,
                     const std::function<void(std::int64_t, std::int64_t)>& body) {
  if (count <= 0) return;
  count <= grain || thread_count() == 1 ? body(0, count) : thread_pool::share(count, grain, body);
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
