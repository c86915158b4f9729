#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "kernels/filters/image.hpp"
#include "runner/formats/image/image_formats.hpp"
#include "runner/formats/image/raster.hpp"

namespace gridkiln {

/// The file is no image that can be read or written. The message gives the cause, without the path.
struct ImageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class File;
struct PageMetadata;

/// One image of a file, as it is stored: the orientation is not applied yet.
struct Page {
  PixelFormat format;
  int bits = 0;  // if fewer than the type's; the samples are then stretched over the type's range
  int orientation = 1;
  filters::Placement placement = {};
  std::shared_ptr<const PageMetadata> metadata = nullptr;
  const ImageFormat* file_format = nullptr;  // null for one that is only read
  bool survives_reencoding = true;
  bool was_converted = false;  // from CMYK
  std::vector<std::string> losses = {};
};

class ImageReader {
 public:
  /// Goes by the contents, not the name. Throws ImageError or FileError, as the members do.
  static std::unique_ptr<ImageReader> open(const std::string& path);
  static std::unique_ptr<ImageReader> open(File file);
  virtual ~ImageReader() = default;

  [[nodiscard]] virtual int page_count() const = 0;

  /// Pages are taken in order: the header first, so that the caller can refuse its size, then the pixels.
  virtual Page next_page() = 0;
  virtual void read_pixels(void* pixels) = 0;
};

/// The only page of a file, upright. Throws OutOfMemory before it allocates too much.
Raster read_still_image(const std::string& path);

/// Bit for bit and page for page, however they are encoded. Throws if one cannot be read.
bool have_same_pixels(const std::string& first, const std::string& second);

}  // namespace gridkiln
