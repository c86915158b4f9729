#pragma once

#include "runner/base/files/growing_file.hpp"
#include "runner/formats/image/image_reader.hpp"

namespace gridkiln {

constexpr int kDefaultQuality = 90;

struct OutputPage {
  PixelFormat format;            // must fit the file's format: see fit_to_format
  Metadata metadata = {};        // true of it: see `updated`
  const Page* source = nullptr;  // whose compression and channel names it keeps
  filters::Placement placement = {};
  bool is_bilevel = false;  // its samples are 0 and 255, and were single bits
  bool holds_labels = false;
  ColourTable palette = {};            // if its samples are indices
  const std::uint32_t* ids = nullptr;  // the source's, moved with the pixels but not filtered
};

struct WriterSetup {
  const File& file;
  SaveOptions options;  // with a format
  int pages = 1;
  std::string scratch_folder = {};
  std::function<void()> check_stop = nullptr;  // may throw, to give up on a large page
  GrowingDigest* digest = nullptr;             // of the file; a writer may tell it which bytes are final
};

/// One of the format's own, which must have some.
std::string chosen_compression(const SaveOptions& options, const Page* source, Losses& losses);

/// Encodes into an open file. The same pages always give the same bytes. Throws ImageError or FileError.
class ImageWriter {
 public:
  static std::unique_ptr<ImageWriter> create(const WriterSetup& setup);
  virtual ~ImageWriter() = default;

  /// A writer that needs the whole page at once asks for all its rows: see `why_held_whole`.
  Losses add_page(const OutputPage& page, const RowSource& rows);
  Losses add_page(const OutputPage& page, const void* pixels) {
    return add_page(page, rows_of(page.format, pixels));
  }
  virtual void finish() {}

 protected:
  explicit ImageWriter(WriterSetup setup) : setup_(std::move(setup)) {}
  /// The page is within the format's limits.
  virtual void write_page(const OutputPage& page, const RowSource& rows, Losses& losses) = 0;
  [[nodiscard]] std::string compression_for(const OutputPage& page, Losses& losses) const {
    return chosen_compression(setup_.options, page.source, losses);
  }

  WriterSetup setup_;
  int pages_written_ = 0;

 private:
  ImageSize first_size_;
};

/// What needs all of a page's pixels at once, such as "webp"; empty if they can be saved row by row.
std::string why_held_whole(const SaveOptions& options);

/// A sentence for a size at which an encoder would exit, overrun its buffers or write a wrong one; else
/// empty.
std::string lack_of_room(const PixelFormat& pixels, const ImageFormat& format);
/// Throws it as an ImageError.
void require_room(const PixelFormat& pixels, const ImageFormat& format);

/// In the format that the file's label names.
void write_still_image(const File& file, const PixelFormat& format, const RowSource& rows);

/// For small pictures of 8-bit RGB. `format` is "png" or "jpeg".
std::string encode_in_memory(const Raster& picture, const std::string& format);

}  // namespace gridkiln
