#include "tests/support/devices.hpp"
#include "tests/support/jpegs.hpp"

using namespace gridkiln;
using namespace gridkiln::testing;

TEST_ON_BOTH_DEVICES("JPEG: the decoder gives libjpeg-turbo's samples") {
  filters::Workspace workspace(device);
  for (int seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const std::string file = random_jpeg(dice, seed % 50 == 0 ? 900 : 150);
    const int shrink = dice.pick<int>({1, 1, 1, 2, 4, 8});
    REQUIRE((by_kernels(workspace, file, shrink) == by_libjpeg(file, shrink)));
  }
}

TEST_ON_BOTH_DEVICES("JPEG: a damaged file is declined, or has libjpeg-turbo's samples") {
  filters::Workspace workspace(device);
  std::array<int, 2> counts{};
  for (int seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    std::string file = random_jpeg(dice, 60);
    const std::size_t at = dice.below(file.size());
    if (seed % 4 == 0) file.replace(at, dice.below(9), dice.bytes(dice.below(9)));
    if (seed % 4 != 0) file[at] = static_cast<char>(file[at] ^ 1 << dice.below(8));
    std::optional<std::vector<std::uint8_t>> pixels;
    try {
      pixels = by_kernels(workspace, file, 1);
    } catch (const ImageError&) {
      continue;  // the header's
    }
    ++counts[pixels ? 1 : 0];
    if (pixels) REQUIRE((*pixels == by_libjpeg(file, 1)));
  }
  CHECK(std::ranges::min(counts) > 500);
}

TEST_ON_BOTH_DEVICES("JPEG: files that are decoded together do not affect each other") {
  filters::Workspace workspace(device);
  int declined = 0;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    std::vector<Shrunk> files(dice.between(2, jpeg::kMostTogether));
    for (Shrunk& one : files) {
      one = {random_jpeg(dice, 100), dice.pick<int>({1, 1, 2, 4, 8})};
      if (dice.one_in(4)) one.file.replace(one.file.size() - 3, 1, dice.bytes(9));
    }
    const std::vector<Decoded> together = by_kernels(workspace, files);
    for (std::size_t at = 0; at < files.size(); ++at) {
      REQUIRE((together[at] == by_kernels(workspace, files[at].file, files[at].shrink)));
      declined += together[at] ? 0 : 1;
    }
  }
  CHECK(declined > 40);
}

TEST_ON_BOTH_DEVICES("JPEG: the encoder gives libjpeg-turbo's bytes") {
  filters::Workspace workspace(device);
  for (int seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Raster picture = random_picture(dice, seed % 50 == 0 ? 900 : 120);
    const int quality = dice.one_in(8) ? 100 : dice.between(1, 100);
    const std::string subsampling = dice.pick({"4:4:4", "4:2:2", "4:2:0", "4:1:1"});
    JpegCompressor codec(picture.format, quality, subsampling);
    write_rows(codec, picture);
    const auto pixels = workspace.table(std::vector(picture.bytes.begin(), picture.bytes.end()));
    REQUIRE((encode_jpeg_on_device(workspace, picture.format, pixels.data(), quality, subsampling) ==
             codec.written()));
  }
}
