#pragma once

#include <cstdint>
#include <functional>

namespace gridkiln {

/// Caps the CPU threads of every later parallel call.
void set_thread_count(int threads);
int thread_count();

/// Calls `body(begin, end)` on disjoint ranges that cover [0, count), in no fixed order. Ranges shorter
/// than `grain` are not split further. May be nested. Rethrows one of the exceptions that `body` throws.
void parallel_ranges(std::int64_t count, std::int64_t grain,
                     const std::function<void(std::int64_t, std::int64_t)>& body);

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& body);

/// While it lives, this thread shares no work, and sees a `thread_count` of 1.
class Solitude {
 public:
  Solitude();
  Solitude(const Solitude&) = delete;
  Solitude& operator=(const Solitude&) = delete;
  ~Solitude();

 private:
  bool before_;
};

/// For items that are too small to share among threads: each runs in solitude. They start in order.
void side_by_side(std::int64_t count, int threads, const std::function<void(std::int64_t)>& body);

/// The grain that makes a range of rows worth a task.
inline std::int64_t row_grain(std::int64_t row_length) { return 1 + 32768 / row_length; }

/// Calls `visit(row)` for each of `rows` rows, in no fixed order.
template <class Visit>
void for_each_row(int rows, std::int64_t row_length, const Visit& visit) {
  parallel_ranges(rows, row_grain(row_length), [&](int begin, int end) {
    for (int row = begin; row < end; ++row) visit(row);
  });
}

}  // namespace gridkiln
