#include <map>
#include <tuple>

#include "kernels/device/owners.cuh"
#include "kernels/device/pool.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {
namespace {

constexpr std::size_t kPitchAlignment = 128;

/// GPU memory, and a texture for each shape that it has been read in.
class TextureBlock {
 public:
  explicit TextureBlock(std::size_t bytes) : memory_(bytes) {}
  void* data() const { return memory_.data(); }

  /// Texels are unsigned whatever the samples mean, so that one fetch instruction serves them all.
  cudaTextureObject_t texture(int texel_bytes, std::size_t width, std::size_t height) {
    const std::tuple shape{texel_bytes, width, height};
    if (!textures_.contains(shape)) {
      const auto make = texel_bytes == 1   ? Texture::pitched<unsigned char>
                        : texel_bytes == 2 ? Texture::pitched<unsigned short>
                                           : Texture::pitched<unsigned>;
      textures_.emplace(shape, make(data(), width, height, round_up(width * texel_bytes, kPitchAlignment)));
    }
    return textures_.at(shape).handle();
  }

  /// No queued kernel may still use them.
  void forget_many_shapes() {
    if (textures_.size() > 8) textures_.clear();
  }

 private:
  DeviceArray<char> memory_;
  std::map<std::tuple<int, std::size_t, std::size_t>, Texture> textures_;
};

class PinnedBlock {
 public:
  explicit PinnedBlock(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes), "pinning host memory");
    memory_.reset(memory);
  }
  void* data() const { return memory_.get(); }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> memory_{nullptr, cudaFreeHost};
};

class GpuWorkspace final : public Workspace {
 public:
  GpuWorkspace(Device device, const HostMemoryGuard& guard)
      : stream_(device),
        limit_{device_attribute(device, cudaDevAttrMaxTexture2DLinearWidth),
               device_attribute(device, cudaDevAttrMaxTexture2DLinearHeight)},
        pinned_(guard),
        pageable_(guard) {}

  ~GpuWorkspace() override { cudaStreamSynchronize(stream_); }

  void* stream() const override { return static_cast<cudaStream_t>(stream_); }
  std::shared_ptr<void> allocate(std::size_t bytes) override { return pool_.borrow(bytes).memory; }

  std::shared_ptr<void> allocate_host(std::size_t bytes) override {
    // Pinning touches every page, and a header may claim far more than its file holds.
    constexpr std::size_t kMostPinned = std::size_t{256} << 20U;
    return bytes <= kMostPinned ? pinned_.borrow(bytes).memory : pageable_.borrow(bytes).memory;
  }

  Plane new_plane(GridSize size) override {
    return allocate_texture({.size = size, .type = SampleType::float32});
  }

  std::vector<Plane> upload(const PixelFormat& format, const void* pixels) override {
    Plane plane = allocate_texture(format);
    check(cudaMemcpy2DAsync(plane.view.cells, round_up(format.row_bytes(), kPitchAlignment), pixels,
                            format.row_bytes(), format.row_bytes(), format.size.height, cudaMemcpyDefault,
                            stream_),
          "copying an image to the GPU");
    plane.view.cells = nullptr;
    std::vector<Plane> planes(format.channels, plane);
    for (int channel = 0; channel < format.channels; ++channel) planes[channel].view.offset = channel;
    return planes;
  }

  void copy_in(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_), "copying to the GPU");
  }

  void copy_out(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream_), "copying from the GPU");
    stream_.wait();
  }

  void settle() override {
    stream_.wait();
    pool_.for_each_idle([](TextureBlock& block) { block.forget_many_shapes(); });
    pool_.trim();
    pinned_.trim();
    pageable_.trim();
  }

 private:
  Plane allocate_texture(const PixelFormat& format) {
    const std::size_t width = std::size_t{1} * format.size.width * format.channels;
    if (std::cmp_greater(width, limit_.width) || format.size.height > limit_.height) {
      throw TooLargeForTextures("this GPU's textures hold at most " + std::to_string(limit_.height) +
                                " rows of " + std::to_string(limit_.width) + " samples");
    }
    const std::size_t pitch = round_up(format.row_bytes(), kPitchAlignment);
    const auto [memory, block] = pool_.borrow(pitch * format.size.height);
    return {memory,
            {.size = format.size,
             .cells = static_cast<float*>(memory.get()),
             .pitch = static_cast<std::int64_t>(pitch / sizeof(float)),
             .texture = block->texture(sample_bytes(format.type), width, format.size.height),
             .step = format.channels,
             .type = format.type}};
  }

  Stream stream_;
  GridSize limit_;
  Pool<TextureBlock> pool_;
  Pool<PinnedBlock> pinned_;
  Pool<HostBlock> pageable_;
};

}  // namespace

std::unique_ptr<Workspace> make_gpu_workspace(Device device, const HostMemoryGuard& guard) {
  return std::make_unique<GpuWorkspace>(device, guard);
}

}  // namespace gridkiln::filters
