#include "runner/base/files/growing_file.hpp"

#include <algorithm>

#include "kernels/device/parallel.hpp"

namespace gridkiln {
namespace {

constexpr std::uint64_t kShortestStretch = 16 << 20;
/// A stop waits for this much.
constexpr std::uint64_t kLongestStretch = 128 << 20;

}  // namespace

void Follower::reach(std::uint64_t end) {
  if (end < end_ + kShortestStretch || thread_count() == 1) return;
  if (running_.valid() && running_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  const std::uint64_t begin = wait();
  end_ = std::min(end, begin + kLongestStretch);
  running_ = std::async(std::launch::async, std::cref(work_), begin, end_);
}

std::uint64_t Follower::wait() {
  if (running_.valid()) running_.get();
  return end_;
}

GrowingDigest::GrowingDigest(const File& file) : file_(file) { forget(); }

void GrowingDigest::forget() {
  const bool has_begun = follower_.has_value();
  follower_.emplace([this](std::uint64_t begin, std::uint64_t end) { hash_.add(file_, begin, end); });
  if (has_begun) hash_ = {};
}

std::optional<std::string> GrowingDigest::finish(const std::function<bool()>& gives_up) {
  const std::uint64_t size = file_.size();
  if (size < kShortestStretch) return sha256(file_);
  for (std::uint64_t done = follower_.value().wait(); done < size; done += kLongestStretch) {
    if (size - done > kLongestStretch && gives_up()) return std::nullopt;
    hash_.add(file_, done, std::min(done + kLongestStretch, size));
  }
  return hash_.digest();
}

}  // namespace gridkiln
