#pragma once

// One reader and writer for each format. Where OpenImageIO would lose something, the format's own library is
// used.
#include "runner/formats/image/image_writer.hpp"

namespace gridkiln {

std::unique_ptr<ImageReader> open_tiff_file(File file, int level);
std::unique_ptr<ImageReader> open_png(File file, bool keeps_indices);
std::unique_ptr<ImageReader> open_jpeg(File file, const ReadOptions& options);
std::unique_ptr<ImageReader> open_gif(SharedBytes bytes, bool keeps_indices);
std::unique_ptr<ImageReader> open_webp(const File& file);
std::unique_ptr<ImageReader> open_heif(const File& file);
std::unique_ptr<ImageReader> open_bmp(const File& file);
/// Null for PFM, which OpenImageIO reads rightly.
std::unique_ptr<ImageReader> open_pnm(const File& file);
std::unique_ptr<ImageReader> open_with_oiio(File file, const ImageFormat* format, int level);
/// Turns a decoder's colour model into gray or RGB.
std::unique_ptr<ImageReader> with_direct_colour(std::unique_ptr<ImageReader> decoder,
                                                const ReadOptions& options);

std::unique_ptr<ImageWriter> create_tiff(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_png(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_jpeg(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_gif(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_webp(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_exr(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_bmp(const WriterSetup& setup);
std::unique_ptr<ImageWriter> create_with_oiio(const WriterSetup& setup);

[[noreturn]] inline void cannot_decode(const std::string& format,
                                       const std::string& cause = "the file is damaged or cut short") {
  throw ImageError("cannot decode it as " + format + ": " + cause);
}

/// Whether a decoder should hold all of a file's bytes. If not, it reads them as it goes.
bool is_worth_holding(const File& file);

constexpr std::string_view kGifLoopExtension = "NETSCAPE2.0";

/// Throws unless a file with `count` levels has that one.
void require_level(int level, std::size_t count);

/// Repeats a sample's `bits` down to `wide`, so that its greatest value becomes theirs.
constexpr std::uint32_t stretched(std::uint32_t sample, int bits, int wide) {
  std::uint64_t value = 0;
  for (int shift = wide - bits; shift > -bits; shift -= bits)
    value |= shift >= 0 ? std::uint64_t{sample} << shift : sample >> -shift;
  return static_cast<std::uint32_t>(value);
}

/// A part of a ColourTable's entry, from 8 bits.
constexpr std::uint16_t widened(std::uint32_t byte) {
  return static_cast<std::uint16_t>(stretched(byte, 8, 16));
}

}  // namespace gridkiln
