#include <algorithm>
#include <functional>

#include "kernels/filters/alpha.hpp"
#include "kernels/filters/colour.hpp"
#include "kernels/filters/neighbourhood.hpp"
#include "kernels/filters/transfer.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/dice.hpp"

using namespace gridkiln;
using namespace gridkiln::filters;

namespace {

using Bytes = std::vector<std::uint8_t>;
using Filter = std::function<Image(Workspace&, Image)>;

template <class Sample>
std::vector<Sample> filtered(Device device, const PixelFormat& format, std::vector<Sample> samples,
                             const Filter& filter) {
  Workspace workspace(device);
  const Image result = filter(workspace, workspace.upload(format, samples.data()));
  download(workspace, result, format.type, samples.data());
  samples.resize(result.size().pixels() * result.channels());
  return samples;
}

/// Reflects or wraps one step at a time. Gives -1 for a position that stays outside.
int walk_inside(int at, int size, Border border) {
  while (at < 0 || at >= size) {
    if (border == Border::zero || border == Border::shrink) return -1;
    if (border == Border::clamp || size == 1) return std::clamp(at, 0, size - 1);
    if (border == Border::wrap) at += at < 0 ? size : -size;
    if (border == Border::mirror) at = at < 0 ? -1 - at : 2 * size - 1 - at;
    if (border == Border::mirror101) at = at < 0 ? -at : 2 * size - 2 - at;
  }
  return at;
}

/// The plain two-dimensional sum, in float64.
double correlate(const std::vector<float>& image, ImageSize size, Pixel at, const std::vector<double>& across,
                 const std::vector<double>& down, Border border, bool normalises) {
  const int radius = static_cast<int>(across.size() / 2);
  double sum = 0;
  double total = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      const int x = walk_inside(at.x + dx, size.width, border);
      const int y = walk_inside(at.y + dy, size.height, border);
      const double weight = across[dx + radius] * down[dy + radius];
      if (x >= 0 && y >= 0) sum += weight * image[y * size.width + x];
      if ((x >= 0 && y >= 0) || border != Border::shrink) total += weight;
    }
  }
  return normalises ? sum / total : sum;
}

/// The order keys in the window, one by one.
std::vector<std::int32_t> window_keys(const std::vector<float>& image, ImageSize size, Pixel at, int radius,
                                      Footprint footprint, Border border) {
  std::vector<std::int32_t> keys;
  for (int dy = -radius; dy <= radius; ++dy) {
    const int y = walk_inside(at.y + dy, size.height, border);
    for (int dx = -radius; dx <= radius; ++dx) {
      const int x = walk_inside(at.x + dx, size.width, border);
      if (footprint == Footprint::square || dx * dx + dy * dy <= radius * radius)
        keys.push_back(order_key(x >= 0 && y >= 0 ? image[y * size.width + x] : 0.0F));
    }
  }
  return keys;
}

/// Even, of a few levels, noisy about 0, or of any bits at all.
std::vector<float> random_values(testing::Dice& dice, ImageSize size) {
  std::vector<float> values(size.pixels());
  const int levels = dice.pick<int>({0, 0, 1, 3, 60000});
  for (float& value : values) value = static_cast<float>(dice.between(0, levels) - levels / 2.0 + 0.5);
  if (levels == 0 && !dice.one_in(4))
    std::memcpy(values.data(), dice.bytes(values.size() * sizeof(float)).data(),
                values.size() * sizeof(float));
  return values;
}

}  // namespace

TEST_ON_BOTH_DEVICES("medians and disks pick the value that sorting the window gives") {
  for (int seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    testing::Dice dice(seed);
    const auto side = [&] { return dice.between(1, dice.one_in(3) ? 6 : 150); };
    const ImageSize size{side(), side()};
    const std::vector<float> image = random_values(dice, size);
    const int radius = dice.between(1, dice.one_in(8) ? 40 : 10);
    const auto border = static_cast<Border>(seed % 5);
    const auto run = [&](const Filter& filter) {
      return filtered(device, {.size = size, .type = SampleType::float32}, image, filter);
    };
    const auto by_disk = [&](Morphology operation) {
      return run([&](Workspace& space, Image in) {
        return morphology(space, std::move(in), operation, radius, Footprint::disk, border);
      });
    };
    const auto middle =
        run([&](Workspace& space, Image in) { return median(space, std::move(in), radius, border); });
    const auto least = by_disk(Morphology::erode);
    const auto greatest = by_disk(Morphology::dilate);
    for (int index = 0; index < size.pixels(); index += dice.between(1, 1 + index / 100)) {
      const Pixel at{index % size.width, index / size.width};
      auto square = window_keys(image, size, at, radius, Footprint::square, border);
      std::ranges::nth_element(square, square.begin() + std::ssize(square) / 2);
      REQUIRE(order_key(middle[index]) == square[square.size() / 2]);
      const auto disk = window_keys(image, size, at, radius, Footprint::disk, border);
      REQUIRE(order_key(least[index]) == std::ranges::min(disk));
      REQUIRE(order_key(greatest[index]) == std::ranges::max(disk));
    }
  }
}

TEST_ON_BOTH_DEVICES("blurs and sobel agree with float64 sums for every border") {
  testing::Dice dice(5);
  for (const ImageSize size : {ImageSize{1, 1}, ImageSize{2, 5}, ImageSize{131, 19}}) {
    std::vector<float> image(size.pixels());
    for (float& value : image) value = static_cast<float>(dice.uniform(0, 1));
    std::vector<double> bell;
    for (int at = -5; at <= 5; ++at) bell.push_back(std::exp(-at * at / (2 * 1.3 * 1.3)));
    const std::vector<double> flat(7, 1);
    for (const Border border :
         {Border::clamp, Border::mirror, Border::mirror101, Border::wrap, Border::zero, Border::shrink}) {
      const auto run = [&](const Filter& filter) {
        return filtered(device, {.size = size, .type = SampleType::float32}, image, filter);
      };
      const auto box =
          run([&](Workspace& space, Image in) { return box_blur(space, std::move(in), 3, border); });
      const auto gauss =
          run([&](Workspace& space, Image in) { return gaussian_blur(space, std::move(in), 1.3, border); });
      const auto slope = run([&](Workspace& space, Image in) {
        return sobel(space, std::move(in), SobelOutput::magnitude, border);
      });
      for (int index = 0; index < size.pixels(); ++index) {
        const Pixel at{index % size.width, index / size.width};
        REQUIRE(std::abs(box[index] - correlate(image, size, at, flat, flat, border, true)) < 1e-6);
        REQUIRE(std::abs(gauss[index] - correlate(image, size, at, bell, bell, border, true)) < 1e-6);
        const double x = correlate(image, size, at, {-1, 0, 1}, {0.25, 0.5, 0.25}, border, false);
        const double y = correlate(image, size, at, {0.25, 0.5, 0.25}, {-1, 0, 1}, border, false);
        REQUIRE(std::abs(slope[index] - std::hypot(x, y)) < 1e-6);
      }
    }
  }
}

TEST_ON_BOTH_DEVICES("a row of four gives the known means for each border") {
  const auto blurred = [&](Border border) {
    return filtered(device, {{4, 1}}, Bytes{10, 20, 30, 40},
                    [&](Workspace& space, Image in) { return box_blur(space, std::move(in), 2, border); });
  };
  CHECK(blurred(Border::clamp) == Bytes{16, 22, 28, 34});
  CHECK(blurred(Border::mirror) == Bytes{18, 22, 28, 32});
  CHECK(blurred(Border::mirror101) == Bytes{22, 24, 26, 28});
  CHECK(blurred(Border::wrap) == Bytes{26, 28, 22, 24});
  CHECK(blurred(Border::shrink) == Bytes{20, 25, 25, 30});
}

TEST_ON_BOTH_DEVICES("transparent colour does not bleed, and a NaN stays in its window") {
  const Filter blur = [](Workspace& space, Image in) {
    return straight(space, box_blur(space, std::move(in), 1, Border::clamp));
  };
  const Bytes row =
      filtered(device, {{3, 1}, 4, 3, true}, Bytes{255, 0, 0, 0, 255, 255, 255, 255, 255, 0, 0, 0}, blur);
  CHECK(Bytes(row.begin() + 4, row.begin() + 8) == Bytes{255, 255, 255, 85});
  std::vector<float> values(900, 1);
  values[465] = std::nanf("");
  CHECK(std::ranges::count_if(filtered(device, {.size = {30, 30}, .type = SampleType::float32}, values, blur),
                              [](float value) { return std::isnan(value); }) == 9);
}

TEST_ON_BOTH_DEVICES("a constant image stays constant under a window far larger than it") {
  for (const double sigma : {13.9, 250.0}) {
    for (const int level : {1, 21845, 54321, 65535}) {
      const std::vector<std::uint16_t> constant(15, level);
      CHECK(filtered(device, {.size = {5, 3}, .type = SampleType::uint16}, constant,
                     [&](Workspace& space, Image in) {
                       return gaussian_blur(space, std::move(in), sigma, Border::clamp);
                     }) == constant);
    }
  }
}

TEST_ON_BOTH_DEVICES("the primaries have their known grays") {
  const auto gray = [&](Rgb weights) {
    return filtered(device, {{3, 1}, 3, 3}, Bytes{255, 0, 0, 0, 255, 0, 0, 0, 255},
                    [&](Workspace& space, Image in) { return grayscale(space, std::move(in), weights); });
  };
  CHECK(gray(kRec709) == Bytes{54, 182, 18});
  CHECK(gray(kRec601) == Bytes{76, 150, 29});
}
