#include "runner/formats/image/libjpeg.hpp"

#include <jerror.h>

#include "runner/formats/image/codecs.hpp"

namespace gridkiln {
namespace {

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

jpeg_error_mgr* throwing(jpeg_error_mgr& errors) {
  jpeg_std_error(&errors);
  errors.error_exit = throw_jpeg_error;
  errors.emit_message = judge_jpeg_warning;
  return &errors;
}

}  // namespace

const std::map<std::string, ImageSize>& jpeg_subsamplings() {
  static const std::map<std::string, ImageSize> kAll{
      {"4:4:4", {1, 1}}, {"4:2:2", {2, 1}}, {"4:2:0", {2, 2}}, {"4:1:1", {4, 1}}};
  return kAll;
}

// The public constructors delegate, so that the destructors run if they throw.

JpegDecompressor::JpegDecompressor() : jpeg_decompress_struct{} { err = throwing(errors); }

JpegDecompressor::JpegDecompressor(std::string_view file) : JpegDecompressor() {
  jpeg_create_decompress(this);
  jpeg_mem_src(this, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_read_header(this, TRUE);
}

void JpegDecompressor::go_on_in(const File& file, std::uint64_t offset) {
  constexpr std::size_t kPieceBytes = 1 << 18;
  file_ = &file;
  offset_ = offset;
  piece_.resize(kPieceBytes);
  note_end_ = src->fill_input_buffer;
  src->fill_input_buffer = [](j_decompress_ptr codec) -> boolean {
    JpegDecompressor& own = *static_cast<JpegDecompressor*>(codec);
    const std::size_t count = own.file_->read_at(own.offset_, own.piece_.data(), own.piece_.size());
    if (count == 0) return own.note_end_(codec);
    own.offset_ += count;
    codec->src->next_input_byte = reinterpret_cast<const JOCTET*>(own.piece_.data());
    codec->src->bytes_in_buffer = count;
    return TRUE;
  };
}

std::optional<ImageSize> JpegDecompressor::subsampling() const {
  const auto factors = [&](int at) {
    return ImageSize{comp_info[at].h_samp_factor, comp_info[at].v_samp_factor};
  };
  if (num_components != 3 || factors(1) != ImageSize{1, 1} || factors(2) != factors(1)) return std::nullopt;
  return factors(0);
}

JpegCompressor::JpegCompressor() : jpeg_compress_struct{} {
  err = throwing(errors_);
  sink_.init_destination = [](j_compress_ptr codec) { codec->dest->empty_output_buffer(codec); };
  sink_.empty_output_buffer = [](j_compress_ptr codec) -> boolean {
    std::string& bytes = static_cast<JpegCompressor*>(codec)->bytes_;
    const std::size_t full = bytes.size();
    bytes.resize(2 * full + (1 << 16));
    codec->dest->next_output_byte = reinterpret_cast<JOCTET*>(&bytes[full]);
    codec->dest->free_in_buffer = bytes.size() - full;
    return TRUE;
  };
  sink_.term_destination = [](j_compress_ptr /*codec*/) {};
}

JpegCompressor::JpegCompressor(const PixelFormat& format, int quality, const std::string& subsampling)
    : JpegCompressor() {
  jpeg_create_compress(this);
  dest = &sink_;
  image_width = format.size.width;
  image_height = format.size.height;
  input_components = format.channels;
  in_color_space = format.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(this);
  jpeg_set_quality(this, quality, TRUE);
  if (format.channels > 1) {
    comp_info[0].h_samp_factor = jpeg_subsamplings().at(subsampling).width;
    comp_info[0].v_samp_factor = jpeg_subsamplings().at(subsampling).height;
  }
  jpeg_start_compress(this, TRUE);
  JSAMPROW none = nullptr;
  jpeg_write_scanlines(this, &none, 0);  // the frame's header comes with the first call
}

void JpegCompressor::forget_written() {
  sink_.next_output_byte = reinterpret_cast<JOCTET*>(bytes_.data());
  sink_.free_in_buffer = bytes_.size();
}

}  // namespace gridkiln
