#pragma once

// libjpeg-turbo, whose errors leave as exceptions where its own handler would exit.
#include <cstdio>
#include <map>

#include "runner/base/files/files.hpp"
#include "runner/formats/image/raster.hpp"

// It needs <cstdio> first.
#include <jpeglib.h>

namespace gridkiln {

/// By names such as 4:2:0, how many pixels across and down share their colour.
const std::map<std::string, ImageSize>& jpeg_subsamplings();

/// Has read the header of a file, which must outlive it. Of the warnings, only a missing end mark is counted.
struct JpegDecompressor : jpeg_decompress_struct {
  explicit JpegDecompressor(std::string_view file);
  JpegDecompressor(const JpegDecompressor&) = delete;
  JpegDecompressor& operator=(const JpegDecompressor&) = delete;
  ~JpegDecompressor() { jpeg_destroy_decompress(this); }

  /// Nothing unless it has three components, of which the chromas have one block in an MCU.
  [[nodiscard]] std::optional<ImageSize> subsampling() const;

  /// If it was given only the start of a file: the rest is read as it is needed. `file` must outlive it.
  void go_on_in(const File& file, std::uint64_t offset);

  jpeg_error_mgr errors{};

 private:
  JpegDecompressor();

  const File* file_ = nullptr;
  std::uint64_t offset_ = 0;
  std::string piece_;
  boolean (*note_end_)(j_decompress_ptr) = nullptr;
};

/// Has written all up to the scan, into memory.
struct JpegCompressor : jpeg_compress_struct {
  JpegCompressor(const PixelFormat& format, int quality, const std::string& subsampling);
  JpegCompressor(const JpegCompressor&) = delete;
  JpegCompressor& operator=(const JpegCompressor&) = delete;
  ~JpegCompressor() { jpeg_destroy_compress(this); }

  [[nodiscard]] std::string_view written() const {
    return {bytes_.data(), bytes_.size() - sink_.free_in_buffer};
  }
  /// What it writes next takes the place of that.
  void forget_written();

 private:
  JpegCompressor();

  jpeg_error_mgr errors_{};
  jpeg_destination_mgr sink_{};
  std::string bytes_;
};

}  // namespace gridkiln
