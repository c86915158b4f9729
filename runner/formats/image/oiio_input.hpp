#pragma once

#include "runner/formats/image/oiio.hpp"
#include "runner/formats/image/tiff_pages.hpp"

namespace gridkiln {

/// Takes OpenImageIO's decoder through a file's pages, on one descriptor at most. Throws ImageError for a
/// fault of the file, and FileError for one of the system.
class OiioInput {
 public:
  /// `format` is null for one that is only read.
  OiioInput(File file, const ImageFormat* format);

  [[nodiscard]] std::string plugin() const { return input_->format_name(); }
  [[nodiscard]] int page_count() const { return pages_; }

  OIIO::ImageSpec next_page();
  [[nodiscard]] bool has_smaller_levels() const { return has_smaller_levels_; }
  void read_pixels(OIIO::TypeDesc type, void* pixels);

  /// Null for other formats.
  [[nodiscard]] TiffPages* tiff() const { return tiff_; }

 private:
  void open();
  int count_pages();
  void require(bool succeeded) const;

  std::string path_;
  const ImageFormat* format_;
  std::optional<File> file_;
  std::unique_ptr<FileSource> source_;
  TiffPages* tiff_ = nullptr;  // the source
  std::string jpeg_;
  std::optional<OIIO::Filesystem::IOMemReader> jpeg_source_;
  std::unique_ptr<OIIO::ImageInput> input_;
  int pages_ = 1;
  int page_ = -1;
  bool has_smaller_levels_ = false;
};

}  // namespace gridkiln
