#include "runner/jobs/image/memory_gate.hpp"

#include "runner/base/system/resources.hpp"

namespace gridkiln {

MemoryGate::MemoryGate(Device device, int threads) {
  const std::uint64_t on_gpu = device.is_gpu() ? free_gpu_memory(device) : 0;
  gpu_share_ = on_gpu / 2 / threads;
  total_ = free_host_memory();  // less what the GPU's driver has taken by now
  if (device.is_gpu() && on_gpu < total_) {
    total_ = on_gpu;
    scarcer_ = "GPU";
  }
  share_ = total_ / 2 / threads;
}

std::shared_ptr<void> MemoryGate::enter(std::uint64_t bytes) {
  if (bytes > total_) throw refusal(bytes);
  // Half of the memory is the threads' own shares; large images take turns with the other half.
  if (bytes <= share_) return nullptr;
  std::unique_lock lock(mutex_);
  released_.wait(lock, [&] { return taken_ == 0 || taken_ + bytes <= total_ / 2; });
  taken_ += bytes;
  return {this, [bytes](MemoryGate* gate) {
            const std::scoped_lock held(gate->mutex_);
            gate->taken_ -= bytes;
            gate->released_.notify_all();
          }};
}

}  // namespace gridkiln
