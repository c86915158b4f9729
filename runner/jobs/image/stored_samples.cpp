#include "runner/jobs/image/stored_samples.hpp"

#include <utility>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/formats/image/raster.hpp"

namespace gridkiln {

PixelFormat in_pieces(ImageSize size, std::size_t pixel_bytes) {
  const auto pieces = static_cast<int>(pixel_bytes / 2);
  return {.size = size, .channels = pieces, .colours = pieces, .type = SampleType::uint16};
}

filters::Image conform(filters::Workspace& workspace, filters::Image image, const PixelFormat& format) {
  image = (format.is_premultiplied ? filters::premultiplied : filters::straight)(workspace, std::move(image));
  if (format.channels == image.channels() && format.colours == image.colours) return image;
  std::vector<filters::Plane> planes;
  planes.reserve(format.channels);
  for (int colour = 0; colour < format.colours; ++colour)
    planes.push_back(image.planes[image.colours < 3 ? 0 : colour]);
  if (format.has_alpha) planes.push_back(image.planes[image.colours]);
  image.planes = std::move(planes);
  return image;
}

filters::Image upload_stored(filters::Workspace& workspace, const PixelFormat& format, int bits,
                             const void* pixels) {
  // Stretching 1, 2 or 4 bits over 8 is exact; stretching 12 over 16 is not.
  const bool is_stretched = bits != 0 && 8 * sample_bytes(format.type) % bits != 0;
  if (is_kernel_type(format.type) && !is_stretched) return workspace.upload(format, pixels);
  PixelFormat floats = format;
  floats.type = SampleType::float32;
  const Buffer<std::byte> converted = workspace.allocate_host(floats.bytes());
  convert_to_float(pixels, format.type, sample_count(format), is_stretched ? bits : 0,
                   reinterpret_cast<float*>(converted.data()));
  filters::Image image = workspace.upload(floats, converted.data());
  workspace.stream().wait();
  return image;
}

filters::Image upload_stored_part(filters::Workspace& workspace, const PixelFormat& format, int bits,
                                  const void* pixels, Rect box) {
  const PixelFormat part = with_size(format, size_of(box));
  const Buffer<std::byte> dense = workspace.allocate_host(part.bytes());
  const std::byte* const corner =
      static_cast<const std::byte*>(pixels) + box.y * format.row_bytes() + box.x * pixel_bytes(format);
  workspace.stream().copy_rows(dense.data(), part.row_bytes(), corner, format.row_bytes(), part.row_bytes(),
                               box.height);
  return upload_stored(workspace, part, bits, dense.data());
}

Buffer<std::byte> download_stored(filters::Workspace& workspace, const filters::Image& image,
                                  const PixelFormat& format) {
  Buffer<std::byte> pixels = workspace.allocate_host(format.bytes());
  if (is_kernel_type(format.type)) {
    filters::download(workspace, image, format.type, pixels.data());
    return pixels;
  }
  const Buffer<std::byte> floats = workspace.allocate_host(sample_count(format) * sizeof(float));
  filters::download(workspace, image, SampleType::float32, floats.data());
  convert_from_float(reinterpret_cast<const float*>(floats.data()), sample_count(format), format.type,
                     pixels.data());
  return pixels;
}

}  // namespace gridkiln
