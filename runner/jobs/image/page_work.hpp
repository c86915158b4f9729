#pragma once

#include <set>

#include "kernels/codec/gpu_jpeg.hpp"
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

/// Pixels of any stored type, as an image. Waits if it had to convert them.
filters::Image upload_stored(filters::Workspace& workspace, const PixelFormat& format, int bits,
                             const void* pixels);

/// One page on its way through a chain. It goes to the device only when a filter or a conversion needs it.
class PageWork {
 public:
  /// Is shown upright pixels while they are on the host. May be null.
  using Observer = std::function<void(const PixelFormat& format, const void* pixels)>;

  /// Saving adds a sentence to `losses` for each thing that the output cannot hold.
  PageWork(filters::Workspace& workspace, Page page, std::set<std::string>& losses)
      : workspace_(workspace), page_(std::move(page)), format_(page_.format), losses_(losses) {}

  /// The samples as they are read and saved, and the planes of a chain that keeps the size.
  static std::uint64_t bytes_for(const PixelFormat& format);

  /// One of these two comes first. Each turns the pixels upright. False if nvJPEG cannot take the file.
  void read(ImageReader& reader, const Observer& observe);
  bool read_on_gpu(GpuJpeg& codec, std::string_view file);

  /// Replaces the image by `filter(image)`.
  void apply(const std::function<filters::Image(filters::Image)>& filter);

  /// Each saves the image as it is now. False, with nothing written, if nvJPEG cannot take it.
  void save(ImageWriter& writer, const SaveOptions& options, const Observer& observe);
  bool save_on_gpu(GpuJpeg& codec, const WriterSetup& setup);

 private:
  void note_upright();
  filters::Image& image();
  OutputPage output_page(const SaveOptions& options);

  filters::Workspace& workspace_;
  Page page_;
  PixelFormat format_;  // as read, but upright
  std::set<std::string>& losses_;
  Buffer<std::byte> pixels_;  // on the host; none if they were decoded on the GPU
  std::optional<filters::Image> image_;
  bool is_filtered_ = false;
};

}  // namespace gridkiln
