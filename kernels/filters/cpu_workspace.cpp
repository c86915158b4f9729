#include <cstring>

#include "kernels/device/parallel.hpp"
#include "kernels/device/pool.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {
namespace {

template <SampleType Type, class Stored>
void decode_row(float* __restrict out, const Stored* samples, int step, int width) {
  const auto loop = [&](auto fixed_step) {
    for (int x = 0; x < width; ++x) out[x] = decode_sample(samples[std::int64_t{x} * fixed_step], Type);
  };
  // The compiler vectorises only a step that it knows.
  if (step == 1) return loop(std::integral_constant<int, 1>());
  if (step == 3) return loop(std::integral_constant<int, 3>());
  if (step == 4) return loop(std::integral_constant<int, 4>());
  loop(step);
}

GK_VECTORISED void decode_row(float* out, const void* samples, SampleType type, int step, int width) {
  switch (type) {
    case SampleType::uint8:
      return decode_row<SampleType::uint8>(out, static_cast<const std::uint8_t*>(samples), step, width);
    case SampleType::uint16:
      return decode_row<SampleType::uint16>(out, static_cast<const std::uint16_t*>(samples), step, width);
    case SampleType::half:
      return decode_row<SampleType::half>(out, static_cast<const std::uint16_t*>(samples), step, width);
    default:
      return decode_row<SampleType::float32>(out, static_cast<const std::uint32_t*>(samples), step, width);
  }
}

class CpuWorkspace final : public Workspace {
 public:
  explicit CpuWorkspace(const HostMemoryGuard& guard) : pool_(guard) {}

  [[nodiscard]] void* stream() const override { return nullptr; }
  std::shared_ptr<void> allocate(std::size_t bytes) override { return pool_.borrow(bytes).memory; }
  std::shared_ptr<void> allocate_host(std::size_t bytes) override { return allocate(bytes); }

  Plane new_plane(GridSize size) override {
    std::shared_ptr<void> memory = allocate(size.cells() * sizeof(float));
    return {memory, {.size = size, .cells = static_cast<float*>(memory.get()), .pitch = size.width}};
  }

  std::vector<Plane> upload(const PixelFormat& format, const void* pixels) override {
    std::vector<Plane> planes(format.channels);
    for (Plane& plane : planes) plane = new_plane(format.size);
    parallel_ranges(format.size.height, row_grain(format.size.width),
                    [&](std::int64_t begin, std::int64_t end) {
                      for (std::int64_t y = begin; y < end; ++y) {
                        const char* samples = static_cast<const char*>(pixels) + y * format.row_bytes();
                        for (const Plane& plane : planes) {
                          decode_row(plane.view.cells + y * plane.view.pitch, samples, format.type,
                                     format.channels, format.size.width);
                          samples += sample_bytes(format.type);
                        }
                      }
                    });
    return planes;
  }

  void copy_in(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void copy_out(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void settle() override { pool_.trim(); }

 private:
  Pool<HostBlock> pool_;
};

}  // namespace

std::unique_ptr<Workspace> make_workspace(Device device, const HostMemoryGuard& guard) {
  if (!device.is_gpu()) return std::make_unique<CpuWorkspace>(guard);
#ifdef GRIDKILN_CUDA
  return make_gpu_workspace(device, guard);
#else
  throw DeviceError(survey_gpus().why_none);
#endif
}

}  // namespace gridkiln::filters
