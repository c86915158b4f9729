#include "tests/support/jpegs.hpp"

#include <cmath>

#include "kernels/codec/exact_jpeg.hpp"

namespace gridkiln::testing {

Raster random_picture(Dice& dice, int longest) {
  const int channels = dice.one_in(4) ? 1 : 3;
  const auto side = [&] { return dice.between(1, dice.one_in(4) ? 20 : longest); };
  Raster picture({.size = {side(), side()}, .channels = channels, .colours = channels});
  const int noise = dice.pick<int>({0, 3, 20, 255});
  const double gain = dice.pick<double>({0, 60, 127, 9000});
  const double rate = dice.uniform(0.01, 1);
  const std::size_t row = picture.format.row_bytes();
  for (std::size_t at = 0; at < picture.bytes.size(); ++at) {
    const std::size_t y = at / row;
    const double wave =
        std::sin(rate * static_cast<double>(at % row) / channels + 2.0 * static_cast<double>(at % channels)) *
        std::cos(0.7 * rate * static_cast<double>(y));
    picture.bytes[at] = y % 100 > 80 ? 255
                                     : static_cast<std::uint8_t>(std::clamp(
                                           128 + gain * wave + dice.between(-noise, noise), 0.0, 255.0));
  }
  return picture;
}

void write_rows(jpeg_compress_struct& codec, const Raster& picture) {
  while (codec.next_scanline < codec.image_height) {
    auto* row = const_cast<JSAMPROW>(&picture.bytes[codec.next_scanline * picture.format.row_bytes()]);
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
}

std::string random_jpeg(Dice& dice, int longest) {
  const Raster picture = random_picture(dice, longest);
  JpegCompressor codec(picture.format, dice.between(1, 100), "4:4:4");
  jpeg_abort_compress(&codec);
  unsigned char* bytes = nullptr;
  unsigned long length = 0;
  codec.dest = nullptr;
  jpeg_mem_dest(&codec, &bytes, &length);
  codec.comp_info[0].h_samp_factor = dice.pick<int>({1, 2, 2, 4});
  codec.comp_info[0].v_samp_factor = dice.between(1, 2);
  codec.restart_interval = dice.one_in(3) ? dice.pick<int>({1, 2, 7, 40, 60000}) : 0;
  codec.optimize_coding = dice.one_in(2) ? TRUE : FALSE;
  for (UINT16& step :
       dice.one_in(4) ? std::span<UINT16>(codec.quant_tbl_ptrs[0]->quantval) : std::span<UINT16>())
    step = dice.between(1, dice.one_in(30) ? 400 : 40);
  jpeg_start_compress(&codec, TRUE);
  write_rows(codec, picture);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, std::free);
  return {bytes, bytes + length};
}

std::vector<std::uint8_t> by_libjpeg(std::string_view file, int shrink) {
  JpegDecompressor codec(file);
  codec.scale_denom = shrink;
  jpeg_start_decompress(&codec);
  const std::size_t pitch = std::size_t{codec.output_width} * codec.output_components;
  std::vector<std::uint8_t> pixels(pitch * codec.output_height);
  while (codec.output_scanline < codec.output_height) {
    JSAMPROW row = &pixels[codec.output_scanline * pitch];
    jpeg_read_scanlines(&codec, &row, 1);
  }
  return pixels;
}

std::vector<Decoded> by_kernels(filters::Workspace& workspace, std::span<const Shrunk> files) {
  std::vector<jpeg::Picture> pictures;
  std::vector<std::pair<std::size_t, Buffer<std::uint8_t>>> rooms;
  for (std::size_t at = 0; at < files.size(); ++at) {
    std::optional<jpeg::Picture> picture = jpeg_picture(files[at].file, files[at].shrink);
    if (!picture) continue;
    const std::int64_t pixels = jpeg::shrunk_size(picture->frame.size, picture->shrink).pixels();
    rooms.emplace_back(at, workspace.allocate<std::uint8_t>(pixels * picture->frame.components.size()));
    picture->pixels = rooms.back().second.data();
    pictures.push_back(*picture);
  }
  const std::vector<bool> taken = jpeg::decode(workspace, pictures);
  std::vector<Decoded> decoded(files.size());
  for (std::size_t at = 0; at < taken.size(); ++at) {
    if (const auto& [file, room] = rooms[at]; taken[at]) decoded[file] = room.read(room.size());
  }
  return decoded;
}

Decoded by_kernels(filters::Workspace& workspace, std::string_view file, int shrink) {
  return by_kernels(workspace, std::array{Shrunk{std::string(file), shrink}})[0];
}

}  // namespace gridkiln::testing
