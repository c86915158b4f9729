#include "runner/jobs/image/page_work.hpp"

#include <array>
#include <utility>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/geometry.hpp"
#include "kernels/filters/transfer.hpp"
#include "runner/formats/image/jpeg_segments.hpp"

namespace gridkiln {
namespace {

std::size_t sample_count(const PixelFormat& format) { return format.size.pixels() * format.channels; }

filters::Image turned_upright(filters::Workspace& workspace, filters::Image image, int orientation) {
  constexpr std::array kDegrees{0, 0, 180, 180, 90, 90, 270, 270};
  if (orientation > 2)
    image = filters::rotate(workspace, std::move(image), kDegrees[orientation - 1], Border::clamp);
  const bool is_mirrored = orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7;
  return is_mirrored ? filters::flip(workspace, std::move(image), filters::Axis::x) : image;
}

/// Drops or repeats channels, and gives alpha the form, as `format` has them.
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

}  // namespace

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
  workspace.settle();
  return image;
}

std::uint64_t PageWork::bytes_for(const PixelFormat& format) {
  constexpr int kImages = 3;  // a filter's input, a pass between, and its result
  return 2 * format.bytes() + kImages * sizeof(float) * sample_count(format);
}

void PageWork::read(ImageReader& reader, const Observer& observe) {
  pixels_ = workspace_.allocate_host(format_.bytes());
  reader.read_pixels(pixels_.data());
  if (page_.orientation != 1) {
    const Buffer<std::byte> stored = std::exchange(pixels_, workspace_.allocate_host(format_.bytes()));
    turn_upright(stored.data(), format_, page_.orientation, pixels_.data());
  }
  note_upright();
  if (observe) observe(format_, pixels_.data());
}

bool PageWork::read_on_gpu(GpuJpeg& codec, std::string_view file) {
  if (page_.was_converted || !is_ordinary_jpeg(file)) return false;
  const Buffer<std::byte> decoded = workspace_.allocate(format_.bytes());
  if (!codec.decode(file, format_, decoded.data())) return false;
  image_ = turned_upright(workspace_, workspace_.adopt(format_, decoded), page_.orientation);
  note_upright();
  return true;
}

void PageWork::note_upright() {
  if (page_.orientation == 1) return;
  format_.size = upright_size(format_.size, page_.orientation);
  page_.placement = {{}, {0, 0, format_.size.width, format_.size.height}};
}

filters::Image& PageWork::image() {
  if (!image_) {
    image_ = upload_stored(workspace_, format_, page_.bits, pixels_.data());
    image_->placement = page_.placement;
  }
  return *image_;
}

void PageWork::apply(const std::function<filters::Image(filters::Image)>& filter) {
  image_ = filter(std::move(image()));
  is_filtered_ = true;
}

OutputPage PageWork::output_page(const SaveOptions& options) {
  PixelFormat wanted = format_;
  if (is_filtered_) {
    const filters::Image& now = image();
    wanted = {now.size(), now.channels(), now.colours, now.has_alpha, format_.is_premultiplied, format_.type};
  }
  wanted.type = options.depth.value_or(wanted.type);
  std::vector<std::string> losses = page_.losses;
  const PixelFormat format = fit_to_format(wanted, *options.format, losses);
  losses_.insert(losses.begin(), losses.end());
  return {format, &page_, is_filtered_ ? image().placement : page_.placement,
          !is_filtered_ && format == format_ && !options.depth};
}

void PageWork::save(ImageWriter& writer, const SaveOptions& options, const Observer& observe) {
  const OutputPage page = output_page(options);
  const PixelFormat& format = page.format;
  Buffer<std::byte> pixels = pixels_;
  if (pixels.size() == 0 || is_filtered_ || format != format_) {
    const filters::Image result = conform(workspace_, image(), format);
    pixels = workspace_.allocate_host(format.bytes());
    if (is_kernel_type(format.type)) {
      filters::download(workspace_, result, format.type, pixels.data());
    } else {
      const Buffer<std::byte> floats = workspace_.allocate_host(sample_count(format) * sizeof(float));
      filters::download(workspace_, result, SampleType::float32, floats.data());
      convert_from_float(reinterpret_cast<const float*>(floats.data()), sample_count(format), format.type,
                         pixels.data());
    }
  }
  for (std::string& loss : writer.add_page(page, pixels.data())) losses_.insert(std::move(loss));
  if (observe) observe(format, pixels.data());
}

bool PageWork::save_on_gpu(GpuJpeg& codec, const WriterSetup& setup) {
  const OutputPage page = output_page(setup.options);
  const Buffer<std::byte> pixels = workspace_.allocate(page.format.bytes());
  filters::pack(workspace_, conform(workspace_, image(), page.format), SampleType::uint8, pixels.data());
  const JpegMetadata metadata = jpeg_metadata(page, setup);
  const std::optional<std::string> encoded =
      codec.encode(workspace_.stream(), page.format, pixels.data(),
                   {setup.options.quality.value_or(kDefaultQuality), metadata.subsampling});
  if (!encoded) return false;
  setup.file.write_at(0, with_metadata(*encoded, metadata.segments));
  losses_.insert(metadata.losses.begin(), metadata.losses.end());
  return true;
}

}  // namespace gridkiln
