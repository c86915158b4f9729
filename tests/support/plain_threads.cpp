// Takes the place of kernels/device/thread_pool.cpp under ThreadSanitizer, which cannot see how an
// uninstrumented oneTBB hands work over, and would report every parallel loop.
#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "kernels/device/thread_pool.hpp"

namespace gridkiln::thread_pool {
namespace {

int most_threads = 1;

}  // namespace

void resize(int threads) { most_threads = threads; }

int size() { return most_threads; }

void share(std::int64_t count, std::int64_t grain,
           const std::function<void(std::int64_t, std::int64_t)>& body) {
  const std::int64_t parts = std::min<std::int64_t>(most_threads, (count + grain - 1) / grain);
  std::vector<std::future<void>> running;
  running.reserve(parts);
  for (std::int64_t part = 0; part < parts; ++part) {
    running.push_back(std::async(parts > 1 ? std::launch::async : std::launch::deferred, std::cref(body),
                                 count * part / parts, count * (part + 1) / parts));
  }
  for (std::future<void>& result : running) result.get();
}

void offer(std::function<void()> task) { std::thread(std::move(task)).detach(); }

}  // namespace gridkiln::thread_pool
