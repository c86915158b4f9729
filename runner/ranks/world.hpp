#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "kernels/device/device.hpp"
#include "runner/ranks/mpi.hpp"

namespace gridkiln::ranks {

/// Between two ranks, messages of one tag keep their order.
enum class Tag : std::uint8_t { beat, order, to_lower, to_upper };

struct Transfer {
  enum class Way : std::uint8_t { send, receive };
  Way way;
  int rank;
  Tag tag;
  void* data;
  std::size_t bytes;
};

/// "rank 2: " and the text.
std::string of_rank(int rank, std::string_view text);

/// The ranks of a run, as one of them sees them. Thread-safe.
///
/// Rank 0 and each of the others trade heartbeats. Those carry any stop signal to rank 0, and end the run
/// when a rank has died, which not every launcher does.
class World {
 public:
  /// Starts MPI, and catches the stop signals. Throws MpiUnusable.
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  /// Waits for the other ranks to get here too.
  ~World();

  [[nodiscard]] const Seat& seat() const { return seat_; }
  [[nodiscard]] int rank() const { return seat_.rank; }
  [[nodiscard]] int size() const { return seat_.ranks; }
  [[nodiscard]] const std::string& library() const { return mpi_->file(); }

  /// Whether transfers may name that device's memory. If so, the calling threads must have selected it.
  bool reaches_memory_of(Device device);

  /// Returns when all are complete. A long wait leaves the CPU to others. They advance together, so of those
  /// with one way, rank and tag only the last may be longer than a few MB.
  void transfer(std::span<const Transfer> transfers);

  /// For a fault that leaves no way to tell rank 0. Ends every rank.
  [[noreturn]] void abort(const std::string& cause);

 private:
  struct Line;
  bool is_complete(Mpi::Request request);
  void keep_in_touch();
  void trade_beats(Line& line);

  std::unique_ptr<Mpi> mpi_;
  Seat seat_;
  std::mutex mutex_;  // of all calls of `mpi_`
  std::atomic<int> gpu_ = -1;
  std::atomic<bool> is_leaving_ = false;
  std::thread heart_;
};

}  // namespace gridkiln::ranks
