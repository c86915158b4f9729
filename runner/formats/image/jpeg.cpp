// JPEG's pixels, through libjpeg-turbo.
#include <algorithm>
#include <climits>

#include "kernels/codec/exact_jpeg.hpp"
#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/jpeg_segments.hpp"
#include "runner/formats/image/libjpeg.hpp"
#include "runner/formats/image/proxies.hpp"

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

/// All of the file, or enough for its segments.
SharedBytes start_of_jpeg(const File& file) {
  if (is_worth_holding(file)) return file.read_all();
  for (std::size_t size = 1 << 18;; size *= 4) {
    SharedBytes start(size, [&](char* data, std::size_t room) { return file.read_at(0, data, room); });
    if (start.size() < size || has_scan_header(start)) return start;
  }
}

class JpegReader final : public ImageReader {
 public:
  JpegReader(File file, const ReadOptions& options)
      : file_(std::move(file)), bytes_(start_of_jpeg(file_)), resized_(options.resized) {
    if (bytes_.size() < file_.size()) codec_.go_on_in(file_, bytes_.size());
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
    if (bytes_.size() == file_.size()) page.jpeg = bytes_;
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

  void read_pixels(void* pixels) override { read_rows(INT_MAX, pixels); }

  /// With several scans, libjpeg holds every coefficient.
  std::optional<Blocks> blocks() override {
    if (jpeg_has_multiple_scans(&codec_) != 0) return std::nullopt;
    jpeg_calc_output_dimensions(&codec_);
    return Blocks{{static_cast<int>(codec_.output_width), 1}, true};
  }

  void read_blocks(Rect box, void* pixels) override { read_rows(box.height, pixels); }

 private:
  void read_rows(int most, void* pixels) {
    if (codec_.output_scanline == 0) {
      jpeg_start_decompress(&codec_);  // which reads all scans, if there are several
      if (codec_.errors.num_warnings > 0 && !has_all_scans()) cannot_decode("jpeg");
    }
    const std::size_t pitch = std::size_t{codec_.output_width} * codec_.output_components;
    for (int y = 0; y < most && codec_.output_scanline < codec_.output_height; ++y) {
      JSAMPROW row = static_cast<JSAMPROW>(pixels) + y * pitch;
      jpeg_read_scanlines(&codec_, &row, 1);
      // Adobe stores the inks inverted, and everyone has followed.
      if (codec_.output_components == 4) std::transform(row, row + pitch, row, std::bit_not{});
    }
  }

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

  File file_;
  SharedBytes bytes_;
  std::function<ImageSize(ImageSize)> resized_;
  JpegDecompressor codec_{bytes_};
};

class JpegWriter final : public ImageWriter {
 public:
  explicit JpegWriter(const WriterSetup& setup) : ImageWriter(setup) {}

 private:
  void write_page(const OutputPage& page, const RowSource& rows, Losses& losses) override {
    const PixelFormat& format = page.format;
    JpegCompressor codec(format, setup_.options.quality.value_or(kDefaultQuality), jpeg_subsampling(page));
    FileSink sink(setup_.file);
    const auto write = [&](std::string_view bytes) {
      sink.write(bytes.data(), bytes.size());
      sink.throw_any_failure();
      codec.forget_written();
    };
    write(with_metadata(codec.written(), jpeg_segments(page.metadata, losses)));
    for (int y = 0; y < format.size.height; ++y) {
      auto* row = const_cast<JSAMPROW>(rows(y, 1));
      jpeg_write_scanlines(&codec, &row, 1);
      write(codec.written());
    }
    jpeg_finish_compress(&codec);
    write(codec.written());
    sink.finish();
  }
};

}  // namespace

std::unique_ptr<ImageReader> open_jpeg(File file, const ReadOptions& options) {
  return std::make_unique<JpegReader>(std::move(file), options);
}
std::unique_ptr<ImageWriter> create_jpeg(const WriterSetup& setup) {
  return std::make_unique<JpegWriter>(setup);
}

}  // namespace gridkiln
