// JPEG's pixels, through libjpeg-turbo. Its errors leave as exceptions, where its own handler would exit.
#include <algorithm>
#include <cstdio>

#include "runner/formats/image/codecs.hpp"
#include "runner/formats/image/jpeg_segments.hpp"

// These need <cstdio> first, and then each other in this order.
#include <jpeglib.h>

// For the numbers of its messages.
#include <jerror.h>

namespace gridkiln {
namespace {

/// How many pixels across and down share their colour.
const std::map<std::string, std::array<int, 2>>& subsamplings() {
  static const std::map<std::string, std::array<int, 2>> kAll{
      {"4:4:4", {1, 1}}, {"4:2:2", {2, 1}}, {"4:2:0", {2, 2}}, {"4:1:1", {4, 1}}};
  return kAll;
}

std::string jpeg_message(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> text{};
  codec->err->format_message(codec, text.data());
  return text.data();
}

[[noreturn]] void throw_jpeg_error(j_common_ptr codec) {
  if (codec->err->msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
  if (codec->is_decompressor != 0) cannot_decode("jpeg", jpeg_message(codec));
  throw ImageError("cannot encode it as jpeg: " + jpeg_message(codec));
}

/// After these warnings libjpeg makes pixels up. The others are of oddities that cost none, and only a
/// missing end mark is counted.
void judge_jpeg_warning(j_common_ptr codec, int level) {
  const int code = codec->err->msg_code;
  if (level >= 0) return;
  if (code == JWRN_JPEG_EOF) ++codec->err->num_warnings;
  if (code == JWRN_HIT_MARKER) cannot_decode("jpeg");
  if (code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC || code == JWRN_BOGUS_PROGRESSION ||
      jpeg_message(codec).ends_with("bad arithmetic code"))
    throw_jpeg_error(codec);
}

template <class Struct>
struct JpegCodec : Struct {
  JpegCodec() : Struct{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = throw_jpeg_error;
    errors.emit_message = judge_jpeg_warning;
  }
  JpegCodec(const JpegCodec&) = delete;
  JpegCodec& operator=(const JpegCodec&) = delete;
  ~JpegCodec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Struct*>(this))); }
  jpeg_error_mgr errors{};
};

class JpegReader final : public ImageReader {
 public:
  explicit JpegReader(const File& file) : bytes_(whole_file(file)) {
    jpeg_create_decompress(&codec_);
    jpeg_mem_src(&codec_, reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size());
    jpeg_read_header(&codec_, TRUE);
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
    const auto factors = [&](int component) {
      return std::array{codec_.comp_info[component].h_samp_factor, codec_.comp_info[component].v_samp_factor};
    };
    for (const auto& [name, luma] : subsamplings()) {
      if (channels == 3 && factors(0) == luma && factors(1) == std::array{1, 1} && factors(2) == factors(1))
        page.compression = name;
    }
    read_jpeg_metadata(bytes_, page);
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

  std::string bytes_;
  JpegCodec<jpeg_decompress_struct> codec_;
};

/// Grows as libjpeg fills it.
struct JpegBytes : jpeg_destination_mgr {
  JpegBytes() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr codec) { codec->dest->empty_output_buffer(codec); };
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      auto& self = *static_cast<JpegBytes*>(codec->dest);
      const std::size_t full = self.bytes.size();
      self.bytes.resize(2 * full + (1 << 16));
      self.next_output_byte = reinterpret_cast<JOCTET*>(&self.bytes[full]);
      self.free_in_buffer = self.bytes.size() - full;
      return TRUE;
    };
    term_destination = [](j_compress_ptr /*codec*/) {};
  }
  [[nodiscard]] std::string_view written() const { return {bytes.data(), bytes.size() - free_in_buffer}; }
  std::string bytes;
};

class JpegWriter final : public ImageWriter {
 public:
  explicit JpegWriter(const WriterSetup& setup) : ImageWriter(setup) {}

 private:
  void write_page(const OutputPage& page, const void* pixels, Losses& losses) override {
    const PixelFormat& format = page.format;
    JpegCodec<jpeg_compress_struct> codec;
    jpeg_create_compress(&codec);
    JpegBytes encoded;
    codec.dest = &encoded;
    codec.image_width = format.size.width;
    codec.image_height = format.size.height;
    codec.input_components = format.channels;
    codec.in_color_space = format.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, setup_.options.quality.value_or(kDefaultQuality), TRUE);
    if (format.channels > 1)
      std::tie(codec.comp_info[0].h_samp_factor, codec.comp_info[0].v_samp_factor) =
          std::tuple_cat(subsamplings().at(jpeg_subsampling(page)));
    jpeg_start_compress(&codec, TRUE);
    while (codec.next_scanline < codec.image_height) {
      JSAMPROW row =
          static_cast<JSAMPROW>(const_cast<void*>(pixels)) + codec.next_scanline * format.row_bytes();
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    setup_.file.write_at(0, with_metadata(encoded.written(), jpeg_segments(page.metadata, losses)));
  }
};

}  // namespace

std::unique_ptr<ImageReader> open_jpeg(const File& file) { return std::make_unique<JpegReader>(file); }
std::unique_ptr<ImageWriter> create_jpeg(const WriterSetup& setup) {
  return std::make_unique<JpegWriter>(setup);
}

}  // namespace gridkiln
