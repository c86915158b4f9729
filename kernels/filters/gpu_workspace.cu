#include <map>
#include <tuple>

#include "kernels/device/owners.cuh"
#include "kernels/device/pool.hpp"
#include "kernels/filters/workspace.hpp"

namespace gridkiln::filters {
namespace {

constexpr std::size_t kPitchAlignment = 128;

/// A texture for each shape that some memory has been read in.
class TextureCache {
 public:
  PlaneView view(const PixelFormat& format, const void* memory, std::size_t pitch) {
    const std::size_t width = std::size_t{1} * format.size.width * format.channels;
    const int bytes = sample_bytes(format.type);
    const auto texture = [&](int samples) {
      return find(
          {memory, samples * bytes, divide_up<std::size_t>(width, samples), format.size.height, pitch});
    };
    return {.size = format.size,
            .texture = texture(1),
            .wide_texture = bytes == 2 ? 0 : texture(4),
            .step = format.channels,
            .type = format.type};
  }

  /// No queued kernel may still use them, and no plane.
  void forget_beyond(std::size_t count) {
    if (textures_.size() > count) textures_.clear();
  }

 private:
  using Shape = std::tuple<const void*, int, std::size_t, std::size_t, std::size_t>;

  /// Texels are unsigned whatever the samples mean, so that one fetch instruction serves them all.
  cudaTextureObject_t find(const Shape& shape) {
    if (!textures_.contains(shape)) {
      const auto [memory, texel_bytes, width, height, pitch] = shape;
      const auto make = texel_bytes == 1   ? Texture::pitched<unsigned char>
                        : texel_bytes == 2 ? Texture::pitched<unsigned short>
                        : texel_bytes == 4 ? Texture::pitched<unsigned>
                                           : Texture::pitched<uint4>;
      textures_.emplace(shape, make(memory, width, height, pitch));
    }
    return textures_.at(shape).handle();
  }

  std::map<Shape, Texture> textures_;
};

struct TextureBlock {
  explicit TextureBlock(std::size_t bytes) : memory(bytes) {}
  void* data() const { return memory.data(); }

  DeviceArray<char> memory;
  TextureCache textures;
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
        pitch_alignment_(device_attribute(device, cudaDevAttrTexturePitchAlignment)),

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
    return channels_of(plane);
  }

  std::vector<Plane> adopt(const PixelFormat& format, const std::shared_ptr<void>& pixels) override {
    if (!fits_a_texture(format) || format.row_bytes() % pitch_alignment_ != 0)
      return upload(format, pixels.get());
    const PlaneView view =
        pool_.lender_of(pixels.get()).textures.view(format, pixels.get(), format.row_bytes());
    return channels_of({pixels, view});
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
    pool_.for_each_idle([](TextureBlock& block) { block.textures.forget_beyond(16); });

    pool_.trim();
    pinned_.trim();
    pageable_.trim();
  }

 private:
  bool fits_a_texture(const PixelFormat& format) const {
    return std::int64_t{format.size.width} * format.channels <= limit_.width &&
           format.size.height <= limit_.height;
  }

  Plane allocate_texture(const PixelFormat& format) {
    if (!fits_a_texture(format)) {
      throw TooLargeForTextures("this GPU's textures hold at most " + std::to_string(limit_.height) +
                                " rows of " + std::to_string(limit_.width) + " samples");
    }
    const std::size_t pitch = round_up(format.row_bytes(), kPitchAlignment);
    const auto [memory, block] = pool_.borrow(pitch * format.size.height);
    Plane plane{memory, block->textures.view(format, memory.get(), pitch)};
    plane.view.cells = static_cast<float*>(memory.get());
    plane.view.pitch = static_cast<std::int64_t>(pitch / sizeof(float));
    return plane;
  }

  static std::vector<Plane> channels_of(const Plane& interleaved) {
    std::vector<Plane> planes(interleaved.view.step, interleaved);
    for (int channel = 0; channel < interleaved.view.step; ++channel) planes[channel].view.offset = channel;
    return planes;
  }

  Stream stream_;
  GridSize limit_;
  std::size_t pitch_alignment_;
  Pool<TextureBlock> pool_;
  Pool<PinnedBlock> pinned_;
  Pool<HostBlock> pageable_;
};

}  // namespace

std::unique_ptr<Workspace> make_gpu_workspace(Device device, const HostMemoryGuard& guard) {
  return std::make_unique<GpuWorkspace>(device, guard);
}

}  // namespace gridkiln::filters
