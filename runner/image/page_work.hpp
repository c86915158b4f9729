#pragma once

#include "kernels/filters/workspace.hpp"
#include "runner/io/image_writer.hpp"

namespace gridkiln {

/// Pixels of any stored type, as an image. Waits if it had to convert them.
filters::Image upload_stored(filters::Workspace& workspace, const PixelFormat& format, int bits,
                             const void* pixels);

/// One page on its way through a chain. It goes to the device only when a filter or a conversion needs it.
class PageWork {
 public:
  /// Reads the page's pixels, and turns them upright.
  PageWork(filters::Workspace& workspace, Page page, ImageReader& reader);

  /// Replaces the image by `filter(image)`.
  void apply(const std::function<filters::Image(filters::Image)>& filter);

  /// Adds the image as it is now to `writer`, and returns what that loses.
  std::vector<std::string> save(ImageWriter& writer, const SaveOptions& options);

 private:
  filters::Image& image();

  filters::Workspace& workspace_;
  Page page_;
  PixelFormat format_;  // of `pixels_`, which are upright
  std::shared_ptr<void> pixels_;
  std::optional<filters::Image> image_;
  bool is_filtered_ = false;
};

}  // namespace gridkiln
