// JPEG's pixels, through libjpeg-turbo.
#include <algorithm>

#include "kernels/codec/exact_jpeg.hpp"
#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/jpeg_segments.hpp"
#include "runner/formats/image/libjpeg.hpp"

namespace gridkiln {
namespace {

/// Leaves at least twice the wanted size, so that the resampling filter still decides how the result looks.
int jpeg_shrink(ImageSize size, ImageSize wanted) {
  int shrink = 8;
  while (shrink > 1 &&
         (wanted.width > size.width / (2 * shrink) || wanted.height > size.height / (2 * shrink)))
    shrink /= 2;
  return shrink;
}

class JpegReader final : public ImageReader {
 public:
  JpegReader(const File& file, const ReadOptions& options)
      : bytes_(file.read_all()), resized_(options.resized) {
    if (codec_.data_precision != 8)
      throw ImageError("it is a JPEG of " + std::to_string(codec_.data_precision) +
                       " bits, and only those of 8 can be read");
  }

  [[nodiscard]] int page_count() const override { return 1; }

  Page next_page() override {
    const int channels = codec_.num_components;
    Page page{.format = {{static_cast<int>(codec_.image_width), static_cast<int>(codec_.image_height)},
                         channels,
                         channels},
              .model = channels == 4 ? ColourModel::cmyk : ColourModel::direct,
              .file_format = format_named("jpeg"),
              .survives_reencoding = false};
    page.jpeg = bytes_;
    for (const auto& [name, luma] : jpeg_subsamplings()) {
      if (codec_.subsampling() == luma) page.compression = name;
    }
    read_jpeg_metadata(bytes_, page);
    const ImageSize upright = upright_size(page.format.size, page.orientation);
    if (resized_) page.shrink = jpeg_shrink(upright, resized_(upright));
    if (page.shrink > 1) {
      page.full_size = page.format.size;
      page.format.size = jpeg::shrunk_size(page.format.size, page.shrink);
      codec_.scale_denom = page.shrink;
    }
    return page;
  }

  void read_pixels(void* pixels) override {
    jpeg_start_decompress(&codec_);  // which reads all scans, if there are several
    if (codec_.errors.num_warnings > 0 && !has_all_scans()) cannot_decode("jpeg");
    const std::size_t pitch = std::size_t{codec_.output_width} * codec_.output_components;
    while (codec_.output_scanline < codec_.output_height) {
      JSAMPROW row = static_cast<JSAMPROW>(pixels) + codec_.output_scanline * pitch;
      jpeg_read_scanlines(&codec_, &row, 1);
      // Adobe stores the inks inverted, and everyone has followed.
      if (codec_.output_components == 4) std::transform(row, row + pitch, row, std::bit_not{});
    }
  }

 private:
  [[nodiscard]] bool has_all_scans() const {
    // Arithmetic decoding does not notice a scan that is cut short.
    if (codec_.progressive_mode != 0 && codec_.arith_code != 0) return false;
    for (int component = 0; component < codec_.num_components; ++component) {
      if (codec_.comp_info[component].quant_table == nullptr ||
          (codec_.progressive_mode != 0 && std::ranges::count(codec_.coef_bits[component], 0) != DCTSIZE2))
        return false;
    }
    return true;
  }

  SharedBytes bytes_;
  std::function<ImageSize(ImageSize)> resized_;
  JpegDecompressor codec_{bytes_};
};

class JpegWriter final : public ImageWriter {
 public:
  explicit JpegWriter(const WriterSetup& setup) : ImageWriter(setup) {}

 private:
  void write_page(const OutputPage& page, const void* pixels, Losses& losses) override {
    const PixelFormat& format = page.format;
    JpegCompressor codec(format, setup_.options.quality.value_or(kDefaultQuality), jpeg_subsampling(page));
    while (codec.next_scanline < codec.image_height) {
      JSAMPROW row =
          static_cast<JSAMPROW>(const_cast<void*>(pixels)) + codec.next_scanline * format.row_bytes();
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    setup_.file.write_at(0, with_metadata(codec.written(), jpeg_segments(page.metadata, losses)));
  }
};

}  // namespace

std::unique_ptr<ImageReader> open_jpeg(const File& file, const ReadOptions& options) {
  return std::make_unique<JpegReader>(file, options);
}
std::unique_ptr<ImageWriter> create_jpeg(const WriterSetup& setup) {
  return std::make_unique<JpegWriter>(setup);
}

}  // namespace gridkiln
