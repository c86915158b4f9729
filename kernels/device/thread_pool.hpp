#pragma once

// The threads behind parallel.hpp. This is all that knows oneTBB.
#include <cstdint>
#include <functional>

namespace gridkiln::thread_pool {

void resize(int threads);
int size();
/// As parallel_ranges.
void share(std::int64_t count, std::int64_t grain,
           const std::function<void(std::int64_t, std::int64_t)>& body);
/// Leaves `task` to the next thread that is free. There may never be one, so nothing may wait for it to
/// start. It must not throw.
void offer(std::function<void()> task);

}  // namespace gridkiln::thread_pool
