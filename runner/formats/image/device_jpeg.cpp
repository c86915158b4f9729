#include "runner/formats/image/device_jpeg.hpp"

#include <algorithm>

#include "runner/formats/image/libjpeg.hpp"

namespace gridkiln {
namespace {

/// Nothing if a table is missing.
template <class Codec>
std::optional<jpeg::Frame> jpeg_frame(const Codec& codec, ImageSize subsampling) {
  jpeg::Frame frame{{static_cast<int>(codec.image_width), static_cast<int>(codec.image_height)},
                    subsampling,
                    {},
                    static_cast<int>(codec.restart_interval)};
  const auto table = [](const auto& all, int number) {
    return number >= 0 && number < 4 ? all[number] : nullptr;
  };
  const auto huffman = [](const JHUFF_TBL& given) {
    jpeg::HuffmanTable own;
    std::copy_n(given.bits + 1, own.counts.size(), own.counts.begin());
    std::copy_n(given.huffval, own.symbols.size(), own.symbols.begin());
    return own;
  };
  for (const jpeg_component_info& info : std::span(codec.comp_info, codec.num_components)) {
    const JQUANT_TBL* steps = table(codec.quant_tbl_ptrs, info.quant_tbl_no);
    const JHUFF_TBL* dc = table(codec.dc_huff_tbl_ptrs, info.dc_tbl_no);
    const JHUFF_TBL* ac = table(codec.ac_huff_tbl_ptrs, info.ac_tbl_no);
    if (steps == nullptr || dc == nullptr || ac == nullptr) return std::nullopt;
    frame.components.push_back({std::to_array(steps->quantval), huffman(*dc), huffman(*ac)});
  }
  return frame;
}

bool has_one_baseline_scan(const JpegDecompressor& codec) {
  bool is_usual = codec.progressive_mode == 0 && codec.arith_code == 0 && codec.data_precision == 8 &&
                  codec.comps_in_scan == codec.num_components && codec.Ss == 0 && codec.Se == DCTSIZE2 - 1 &&
                  codec.Ah == 0 && codec.Al == 0;
  for (int at = 0; is_usual && at < codec.comps_in_scan; ++at)
    is_usual = codec.cur_comp_info[at] == &codec.comp_info[at];
  return is_usual;
}

}  // namespace

std::optional<jpeg::Picture> jpeg_picture(std::string_view file, int shrink) {
  const JpegDecompressor codec(file);
  const std::optional<ImageSize> subsampling = codec.num_components == 1             ? ImageSize{1, 1}
                                               : codec.jpeg_color_space == JCS_YCbCr ? codec.subsampling()
                                                                                     : std::nullopt;
  if (!has_one_baseline_scan(codec) || codec.errors.num_warnings > 0 || !subsampling ||
      subsampling->width == 3 || subsampling->height > 2)
    return std::nullopt;
  std::optional<jpeg::Frame> frame = jpeg_frame(codec, *subsampling);
  if (!frame) return std::nullopt;
  return jpeg::Picture{std::move(*frame), file.substr(file.size() - codec.src->bytes_in_buffer), shrink};
}

std::optional<std::string> encode_jpeg_on_device(filters::Workspace& workspace, const PixelFormat& format,
                                                 const void* pixels, int quality,
                                                 const std::string& subsampling) {
  const JpegCompressor codec(format, quality, subsampling);
  const ImageSize shared{codec.comp_info[0].h_samp_factor, codec.comp_info[0].v_samp_factor};
  std::optional<std::string> file =
      jpeg::encode(workspace, jpeg_frame(codec, shared).value(), static_cast<const std::uint8_t*>(pixels));
  if (file) file->insert(0, codec.written()).append("\xFF\xD9");
  return file;
}

}  // namespace gridkiln
