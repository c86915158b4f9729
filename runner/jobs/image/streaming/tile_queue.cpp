#include "runner/jobs/image/streaming/tile_queue.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <stdexcept>

#include "kernels/device/parallel.hpp"
#include "kernels/device/thread_pool.hpp"

namespace gridkiln {

class TileQueue::State : public std::enable_shared_from_this<State> {
 public:
  State(const Layout& layout, int threads, std::function<void(Rect)> make)
      : layout_(layout), idle_helpers_(std::min(threads, thread_count()) - 1), make_(std::move(make)) {}

  void make_rows(int end, int limit) {
    Lock lock(mutex_);
    limit_ = std::min(limit, layout_.size.height);
    for (int spare = spare_tiles(); spare > 0 && idle_helpers_ > 0; --spare, --idle_helpers_)
      thread_pool::offer([own = shared_from_this()] { own->help(); });
    while (!failure_ && (running_.empty() ? next_.y : *running_.begin()) < end) {
      if (make_one(lock)) continue;
      if (running_.empty())
        throw std::logic_error("more rows are asked for at once than a pass has room for");
      finished_.wait(lock);
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  void close() {
    Lock lock(mutex_);
    limit_ = 0;
    finished_.wait(lock, [&] { return running_.empty(); });
    make_ = nullptr;
    failure_ = nullptr;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// Of the tiles that start in that row.
  [[nodiscard]] int height_at(int y) const {
    const int start = y / layout_.period * layout_.period;
    const int length = std::min(layout_.period, layout_.size.height - start);
    const int down = std::max((length + layout_.tile.height * 3 / 4) / layout_.tile.height, 1);
    return std::min(divide_up(length, down), start + length - y);
  }

  [[nodiscard]] bool may_begin() const {
    return !failure_ && next_.y < limit_ && next_.y + height_at(next_.y) <= limit_;
  }

  /// About how many could begin, beside the one that the waiting thread takes.
  [[nodiscard]] int spare_tiles() const {
    if (!may_begin()) return 0;
    const std::int64_t tiles = std::int64_t{divide_up(limit_ - next_.y, height_at(next_.y))} *
                               divide_up(layout_.size.width, layout_.tile.width);
    return static_cast<int>(std::min<std::int64_t>(tiles - 1, idle_helpers_));
  }

  void help() {
    Lock lock(mutex_);
    while (make_one(lock)) {
    }
    ++idle_helpers_;
  }

  /// Lets go of the lock meanwhile. False if no tile may begin.
  bool make_one(Lock& lock) {
    if (!may_begin()) return false;
    const Rect tile{next_.x, next_.y, std::min(layout_.tile.width, layout_.size.width - next_.x),
                    height_at(next_.y)};
    next_.x += tile.width;
    if (next_.x == layout_.size.width) next_ = {0, tile.y + tile.height};
    const auto own = running_.insert(tile.y);
    lock.unlock();
    try {
      const Solitude solitude;
      make_(tile);
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!failure_) failure_ = std::current_exception();
    }
    running_.erase(own);
    finished_.notify_all();
    return true;
  }

  Layout layout_;
  std::mutex mutex_;
  std::condition_variable finished_;
  int idle_helpers_;  // that may yet be asked for
  std::function<void(Rect)> make_;
  int limit_ = 0;
  Pixel next_;
  std::multiset<int> running_;  // the tops of those tiles
  std::exception_ptr failure_;
};

TileQueue::TileQueue(const Layout& layout, int threads, std::function<void(Rect)> make)
    : state_(std::make_shared<State>(layout, threads, std::move(make))) {}

TileQueue::~TileQueue() { state_->close(); }

void TileQueue::make_rows(int end, int limit) { state_->make_rows(end, limit); }

}  // namespace gridkiln
