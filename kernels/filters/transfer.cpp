#include "kernels/filters/transfer.hpp"

#include "kernels/filters/map_pixels.hpp"

namespace gridkiln::filters {
namespace {

template <int Count>
struct ReadPixel {
  Several<PlaneView, Count> planes;
  GK_PORTABLE Several<float, Count> operator()(int x, int y) const {
    Several<float, Count> values;
    GK_UNROLL
    for (int index = 0; index < Count; ++index) values[index] = planes[index](x, y);
    return values;
  }
};

/// With `IsWhole`, the pixel has just these `Count` channels, and the compiler knows the step.
template <int Count, bool IsWhole, SampleType Type, class Stored>
struct StorePixel {
  Stored* samples;
  std::int64_t width;
  int channels;
  GK_PORTABLE void operator()(int x, int y, const Several<float, Count>& values) const {
    Stored* const pixel = samples + (y * width + x) * (IsWhole ? Count : channels);
    GK_UNROLL
    for (int index = 0; index < Count; ++index)
      pixel[index] = static_cast<Stored>(encode_sample(values[index], Type));
  }
};

#ifdef __CUDACC__
/// Packs four pixels into `Count` words with `Count` fetches. Rows count from the bottom, because those
/// were written last and may still be in the cache.
template <int Count>
struct PackFour {
  Several<std::uint64_t, Count> textures;
  Several<unsigned, Count>* output;
  ImageSize size;  // in fours of pixels

  __device__ Several<unsigned, Count> operator()(int four, int row) const {
    Several<unsigned, Count> words{};
#pragma unroll
    for (int channel = 0; channel < Count; ++channel) {
      const uint4 texel = tex2D<uint4>(textures[channel], static_cast<float>(four),
                                       static_cast<float>(size.height - 1 - row));
      const unsigned bits[]{texel.x, texel.y, texel.z, texel.w};
#pragma unroll
      for (int pixel = 0; pixel < 4; ++pixel) {
        const int at = pixel * Count + channel;
        words[at / 4] |= encode_sample(reinterpret_bits<float>(bits[pixel]), SampleType::uint8) << at % 4 * 8;
      }
    }
    return words;
  }

  __device__ void operator()(int four, int row, const Several<unsigned, Count>& words) const {
    output[std::int64_t{size.height - 1 - row} * size.width + four] = words;
  }
};

/// Returns false, having done nothing, for an image that does not suit PackFour.
template <int Count>
bool try_pack_by_fours(Workspace& workspace, const Image& image, void* pixels) {
  const ImageSize size = image.size();
  if (image.channels() != Count || size.width % 4 != 0 || reinterpret_cast<std::uintptr_t>(pixels) % 4 != 0) {
    return false;
  }
  PackFour<Count> op{{}, static_cast<Several<unsigned, Count>*>(pixels), {size.width / 4, size.height}};
  for (int channel = 0; channel < Count; ++channel) {
    const PlaneView& plane = image.planes[channel].view;
    if (plane.wide_texture == 0 || plane.type != SampleType::float32 || plane.step != 1) return false;
    op.textures[channel] = plane.wide_texture;
  }
  launch_pixels(workspace, op.size, op, op);
  return true;
}
#endif

template <SampleType Type, class Stored>
void pack_as(Workspace& workspace, const Image& image, Stored* samples) {
  const auto store = [&]<int Count, bool IsWhole>(int first) {
    ReadPixel<Count> read{};
    for (int index = 0; index < Count; ++index) read.planes[index] = image.planes[first + index].view;
    for_each_pixel(
        workspace, image.size(), read,
        StorePixel<Count, IsWhole, Type, Stored>{samples + first, image.size().width, image.channels()});
  };
  if (image.channels() == 1) return store.template operator()<1, true>(0);
  if (image.channels() == 3) return store.template operator()<3, true>(0);
  for (int channel = 0; channel < image.channels(); ++channel) store.template operator()<1, false>(channel);
}

}  // namespace

void pack(Workspace& workspace, const Image& image, SampleType type, void* pixels) {
  switch (type) {
    case SampleType::uint8:
#ifdef __CUDACC__
      if (try_pack_by_fours<1>(workspace, image, pixels) || try_pack_by_fours<3>(workspace, image, pixels))
        return;
#endif
      return pack_as<SampleType::uint8>(workspace, image, static_cast<std::uint8_t*>(pixels));
    case SampleType::uint16:
      return pack_as<SampleType::uint16>(workspace, image, static_cast<std::uint16_t*>(pixels));
    case SampleType::half:
      return pack_as<SampleType::half>(workspace, image, static_cast<std::uint16_t*>(pixels));
    default:
      return pack_as<SampleType::float32>(workspace, image, static_cast<std::uint32_t*>(pixels));
  }
}

void download(Workspace& workspace, const Image& image, SampleType type, void* pixels) {
  if (!workspace.stream().is_gpu()) return pack(workspace, image, type, pixels);
  const std::size_t bytes = image.size().pixels() * image.channels() * sample_bytes(type);
  const Buffer<std::byte> packed = workspace.allocate(bytes);
  pack(workspace, image, type, packed.data());
  workspace.stream().copy(pixels, packed.data(), bytes);
  workspace.stream().wait();
}

}  // namespace gridkiln::filters
