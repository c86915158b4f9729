#include "kernels/codec/png_rows.hpp"
#include "kernels/codec/run_deflate.hpp"
#include "runner/formats/deflate.hpp"
#include "runner/formats/image/tags.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/jpegs.hpp"

namespace gridkiln::testing {
namespace {

bool read_jpeg(std::string_view bytes) {
  constexpr std::int64_t kMostPixels = 1 << 20;  // more only take longer
  static filters::Workspace workspace{Device{}};
  const int shrink = 1 << bytes.size() % 4;
  std::optional<std::vector<std::uint8_t>> pixels;
  try {
    const JpegDecompressor header(bytes);
    if (std::int64_t{header.image_width} * header.image_height > kMostPixels) return false;
    pixels = by_kernels(workspace, bytes, shrink);
  } catch (const ImageError&) {
    return false;  // the header's
  }
  workspace.settle();
  insist(!pixels || *pixels == by_libjpeg(bytes, shrink), "the samples are libjpeg-turbo's");
  return pixels.has_value();
}

/// The first byte picks the format, and the others are filtered rows.
bool read_png_rows(std::string_view bytes) {
  if (bytes.empty()) return false;
  const int choice = static_cast<std::uint8_t>(bytes[0]);
  PixelFormat format{.size = {1 + choice / 8, 1},
                     .channels = 1 + choice % 4,
                     .type = choice % 8 < 4 ? SampleType::uint8 : SampleType::uint16};
  format.size.height = static_cast<int>((bytes.size() - 1) / png_rows::filtered_bytes(format));
  const std::string_view given = bytes.substr(1, png_rows::filtered_bytes(format));
  std::vector<char> rows(given.begin(), given.end());
  std::vector<char> pixels(format.bytes());
  if (rows.empty() || !png_rows::unfilter(format, rows.data(), pixels.data())) return false;
  png_rows::filter(format, pixels.data(), true, 0, format.size.height, rows.data());
  std::vector<char> again(pixels.size());
  insist(png_rows::unfilter(format, rows.data(), again.data()) && again == pixels, "filtering loses nothing");
  const std::string_view plain(rows.data(), rows.size());
  const std::string stream = std::string(deflate::kZlibHeader) + deflate::run_blocks(plain) +
                             std::string(deflate::kLastBlock) + big_endian_bytes(adler32_of(plain), 4);
  insist(inflated(stream, plain.size()) == plain, "compressing loses nothing");
  return true;
}

}  // namespace

FuzzTarget jpeg_target() {
  FuzzTarget target{"jpeg", {}, read_jpeg};
  Dice dice(1);
  while (target.seeds.size() < 24) target.seeds.push_back(random_jpeg(dice, 60));
  return target;
}

FuzzTarget png_target() {
  FuzzTarget target{"png", {}, read_png_rows};
  Dice dice(1);
  for (int kind = 0; kind < 8; ++kind) {
    std::string& seed = target.seeds.emplace_back(1, static_cast<char>(8 * 6 + kind));
    for (char filter = 0; filter < 5; ++filter)
      seed += filter + dice.bytes(std::size_t{7} * (1 + kind % 4) * (1 + kind / 4));
  }
  return target;
}

}  // namespace gridkiln::testing
