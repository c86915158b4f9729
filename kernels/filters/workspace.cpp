#include "kernels/filters/workspace.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/device/parallel.hpp"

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

/// `pixels` has rows of `pitch` bytes.
Plane plane_over(const Buffer<std::byte>& pixels, const PixelFormat& format, std::size_t pitch) {
  const std::size_t width = std::size_t{1} * format.size.width * format.channels;
  const int bytes = sample_bytes(format.type);
  const auto texture = [&](int samples) {
    return pixels.texture({samples * bytes, divide_up<std::size_t>(width, samples),
                           static_cast<std::size_t>(format.size.height), pitch});
  };
  return {pixels,
          {.size = format.size,
           .cells = reinterpret_cast<float*>(pixels.data()),
           .pitch = static_cast<std::int64_t>(pitch / sizeof(float)),
           .texture = texture(1),
           .wide_texture = bytes == 2 ? 0 : texture(4),
           .step = format.channels,
           .type = format.type}};
}

Image image_of(std::vector<Plane> planes, const PixelFormat& format) {
  return {std::move(planes),
          format.colours,
          format.has_alpha,
          format.is_premultiplied,
          {{}, {0, 0, format.size.width, format.size.height}},
          format.is_premultiplied};
}

Image image_of(Plane interleaved, const PixelFormat& format) {
  interleaved.view.cells = nullptr;
  std::vector<Plane> planes(interleaved.view.step, interleaved);
  for (int channel = 0; channel < interleaved.view.step; ++channel) planes[channel].view.offset = channel;
  return image_of(std::move(planes), format);
}

std::size_t pitch_for(const PixelFormat& format, const Stream& stream) {
  constexpr std::size_t kPitchAlignment = 128;
  return stream.is_gpu() ? round_up(format.row_bytes(), kPitchAlignment) : format.row_bytes();
}

}  // namespace

Buffer<std::byte> Workspace::allocate_host(std::size_t bytes) {
  // Pinning touches every page, and a header may claim far more than its file holds.
  constexpr std::size_t kMostPinned = std::size_t{256} << 20U;
  return {stream_, bytes, (stream_.is_gpu() && bytes <= kMostPinned ? pinned_ : host_).borrow(bytes)};
}

std::shared_ptr<Memory> Workspace::table_of(std::span<const std::byte> bytes) {
  constexpr std::size_t kMostTables = 16;
  constexpr std::size_t kLargestKept = 256 << 10;
  const auto known = std::ranges::find_if(tables_, [&](const Table& table) {
    return table.bytes.size() == bytes.size() &&
           std::memcmp(table.bytes.data(), bytes.data(), bytes.size()) == 0;
  });
  if (known != tables_.end()) {
    tables_.splice(tables_.begin(), tables_, known);
    return known->memory;
  }
  std::shared_ptr<Memory> memory = (stream_.is_gpu() ? gpu_ : host_).borrow(bytes.size());
  stream_.copy(memory->data(), bytes.data(), bytes.size());
  if (stream_.is_gpu() && !bytes.empty() && bytes.size() <= kLargestKept) {
    if (tables_.size() == kMostTables) tables_.pop_back();
    tables_.push_front({{bytes.begin(), bytes.end()}, memory});
  }
  return memory;
}

bool Workspace::fits_a_texture(const PixelFormat& format) const {
  const Stream::TextureLimits& most = stream_.texture_limits();
  return std::int64_t{format.size.width} * format.channels <= most.width && format.size.height <= most.height;
}

Plane Workspace::new_pixels(const PixelFormat& format) {
  if (stream_.is_gpu() && !fits_a_texture(format)) {
    throw TooLargeForTextures("this GPU's textures hold at most " +
                              std::to_string(stream_.texture_limits().height) + " rows of " +
                              std::to_string(stream_.texture_limits().width) + " samples");
  }
  const std::size_t pitch = pitch_for(format, stream_);
  return plane_over(allocate(pitch * format.size.height), format, pitch);
}

Image Workspace::upload(const PixelFormat& format, const void* pixels) {
  const std::size_t row = format.row_bytes();
  if (stream_.is_gpu()) {
    const Plane plane = new_pixels(format);
    stream_.copy_rows(plane.view.cells, pitch_for(format, stream_), pixels, row, row, format.size.height);
    return image_of(plane, format);
  }
  std::vector<Plane> planes(format.channels);
  for (Plane& plane : planes) plane = new_plane(format.size);
  for_each_row(format.size.height, format.size.width, [&](int y) {
    const char* samples = static_cast<const char*>(pixels) + y * row;
    for (const Plane& plane : planes) {
      decode_row(plane.view.cells + y * plane.view.pitch, samples, format.type, format.channels,
                 format.size.width);
      samples += sample_bytes(format.type);
    }
  });
  return image_of(std::move(planes), format);
}

Image Workspace::adopt(const PixelFormat& format, const Buffer<std::byte>& pixels) {
  const bool suits =
      fits_a_texture(format) && format.row_bytes() % stream_.texture_limits().pitch_alignment == 0;
  return suits ? image_of(plane_over(pixels, format, format.row_bytes()), format)
               : upload(format, pixels.data());
}

void Workspace::settle() {
  stream_.wait();
  for (MemoryPool* pool : {&gpu_, &pinned_, &host_}) pool->trim();
}

Workspace::~Workspace() {
  try {
    stream_.wait();               // for the kernels that use its textures
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): whoever meets the fault first reports it
  }
}

}  // namespace gridkiln::filters
