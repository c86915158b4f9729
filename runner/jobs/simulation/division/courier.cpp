#include "runner/jobs/simulation/division/courier.hpp"

#include <algorithm>
#include <utility>

namespace gridkiln {
namespace {

Place place_for_halos(ranks::World& world, Device device) {
  return !device.is_gpu() ? Place::host : world.reaches_memory_of(device) ? Place::gpu : Place::pinned;
}

}  // namespace

Courier::Courier(ranks::World& world, Device device, std::span<const GridBlock> rims, std::size_t bytes)
    : world_(world),
      device_(device),
      rims_(rims.begin(), rims.end()),
      bytes_(bytes),
      staging_(place_for_halos(world, device), 2 * rims.size() * bytes),
      halos_(rims.size()),
      thread_(&Courier::work, this) {}

Courier::~Courier() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Courier::start(std::span<const Halo> halos) {
  {
    const std::scoped_lock lock(mutex_);
    std::ranges::copy(halos, halos_.begin());
    is_busy_ = true;
  }
  changed_.notify_all();
}

void Courier::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !is_busy_; });
  if (failure_) std::rethrow_exception(failure_);
}

char* Courier::staged(std::size_t rim, bool is_incoming) const {
  return static_cast<char*>(staging_.data()) + (2 * rim + (is_incoming ? 1 : 0)) * bytes_;
}

void Courier::work() {
  std::unique_lock lock(mutex_);
  std::optional<Stream> stream;
  try {
    if (device_.is_gpu()) stream.emplace(device_);
  } catch (const DeviceError&) {
    failure_ = std::current_exception();
  }
  for (;; changed_.notify_all()) {
    changed_.wait(lock, [&] { return is_busy_ || is_ending_; });
    if (is_ending_) return;
    trade(stream);
    is_busy_ = false;
  }
}

void Courier::trade(const std::optional<Stream>& stream) {
  using enum ranks::Transfer::Way;
  using enum ranks::Tag;
  const bool has_cells = halos_[0].outgoing != nullptr;
  const auto stage = [&](bool is_incoming) {
    if (!stream || !has_cells) return;
    try {
      for (std::size_t rim = 0; rim < rims_.size(); ++rim) {
        is_incoming ? stream->copy(halos_[rim].incoming, staged(rim, true), bytes_)
                    : stream->copy(staged(rim, false), halos_[rim].outgoing, bytes_);
      }
      stream->wait();
    } catch (const DeviceError&) {
      if (!failure_) failure_ = std::current_exception();
    }
  };
  stage(false);
  std::vector<ranks::Transfer> transfers;
  for (std::size_t rim = 0; rim < rims_.size(); ++rim) {
    const Halo halo =
        has_cells && !device_.is_gpu() ? halos_[rim] : Halo{staged(rim, false), staged(rim, true)};
    const GridBlock& block = rims_[rim];
    transfers.push_back(
        {receive, block.neighbour, block.is_lower ? to_upper : to_lower, halo.incoming, bytes_});
    transfers.push_back({send, block.neighbour, block.is_lower ? to_lower : to_upper, halo.outgoing, bytes_});
  }
  world_.transfer(transfers);
  stage(true);
}

}  // namespace gridkiln
