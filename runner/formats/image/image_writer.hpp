#pragma once

#include "runner/base/files/files.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

constexpr int kDefaultQuality = 90;

struct OutputPage {
  PixelFormat format;            // must fit the file's format: see fit_to_format
  const Page* source = nullptr;  // whose metadata it keeps
  filters::Placement placement = {};
  bool keeps_bits = false;  // the samples are the source's own
};

struct WriterSetup {
  const File& file;
  SaveOptions options;  // with a format
  int pages = 1;
  std::string scratch_folder = {};
};

/// Encodes into an open file. The same pages always give the same bytes. Throws ImageError or FileError.
class ImageWriter {
 public:
  static std::unique_ptr<ImageWriter> create(const WriterSetup& setup);
  virtual ~ImageWriter() = default;

  /// Returns a sentence for each thing that the page loses on the way.
  virtual std::vector<std::string> add_page(const OutputPage& page, const void* pixels) = 0;
  virtual void finish() = 0;
};

/// In the format that the file's label names.
void write_still_image(const File& file, const PixelFormat& format, const void* pixels);

/// For small pictures of 8-bit RGB. `format` is "png" or "jpeg".
std::string encode_in_memory(const Raster& picture, const std::string& format);

}  // namespace gridkiln
