#pragma once

#include <condition_variable>

#include "kernels/device/memory.hpp"
#include "runner/jobs/simulation/division/division.hpp"
#include "runner/ranks/world.hpp"

namespace gridkiln {

/// Trades a part's halos with its neighbours, on a thread and a stream of its own.
class Courier {
 public:
  /// Where a rim's layers lie on the device. Null once the part has failed: it then trades nonsense, so that
  /// no neighbour waits for ever.
  struct Halo {
    char* outgoing = nullptr;
    char* incoming = nullptr;
  };

  /// A halo has `bytes`.
  Courier(ranks::World& world, Device device, std::span<const GridBlock> rims, std::size_t bytes);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier();

  /// One for each rim. No work on them may be queued.
  void start(std::span<const Halo> halos);
  /// Throws DeviceError.
  void wait();

 private:
  void work();
  void trade(const std::optional<Stream>& stream);
  [[nodiscard]] char* staged(std::size_t rim, bool is_incoming) const;

  ranks::World& world_;
  Device device_;
  std::vector<GridBlock> rims_;
  std::size_t bytes_;
  /// On a GPU: its own memory if MPI can reach that, and else pinned. A rim may come from a pool, which MPI
  /// could not share between processes. On the CPU only a failed part touches it.
  Memory staging_;
  std::vector<Halo> halos_;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_busy_ = false;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace gridkiln
