#pragma once

#include <functional>
#include <future>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"

namespace gridkiln {

/// Works through a file behind its writer, a long stretch at a time, on a thread that is not the pool's.
class Follower {
 public:
  explicit Follower(std::function<void(std::uint64_t begin, std::uint64_t end)> work)
      : work_(std::move(work)) {}
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;

  /// The bytes before `end` are written. Does not wait. Both throw what the work has thrown.
  void reach(std::uint64_t end);
  /// Gives how far it has got.
  std::uint64_t wait();

 private:
  std::function<void(std::uint64_t, std::uint64_t)> work_;
  std::uint64_t end_ = 0;
  std::future<void> running_;  // last, so that it ends first
};

/// The digest of a file, whose start may be hashed while the rest is written. The file must outlive it.
class GrowingDigest {
 public:
  explicit GrowingDigest(const File& file);

  /// The bytes before `end` will not change, unless `forget` follows.
  void settle(std::uint64_t end) { follower_.value().reach(end); }
  void forget();

  /// Once the file is complete. Nothing if `gives_up`, which is asked now and then during a long wait.
  std::optional<std::string> finish(const std::function<bool()>& gives_up);

 private:
  const File& file_;
  Sha256 hash_;
  std::optional<Follower> follower_;
};

}  // namespace gridkiln
