// Stored digests of every filter's float32 results. Both devices must give them, so a machine without a
// GPU guards the GPU's bits too. Whether the values are right is for tests/python to say.
#include <set>

#include "runner/io/digest.hpp"
#include "runner/io/files.hpp"
#include "runner/io/image_reader.hpp"
#include "runner/spec/image_settings.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;

namespace {

struct Stored {
  std::string step;
  std::string digest;
};

const std::vector<Stored>& stored_digests() {
  static const std::vector<Stored> kStored{
      {"grayscale", "877e5baaf0b14421"},
      {"box_blur: {radius: 2, border: mirror}", "c0a11cb04ca0be3a"},
      {"box_blur: {radius: 50, border: shrink}", "75357926647d434e"},
      {"box_blur: {radius: 150, border: wrap}", "b7b0d39b85f7bf53"},
      {"gaussian_blur: {sigma: 2}", "761c92085a1085f0"},
      {"gaussian_blur: {sigma: 5, border: zero}", "619463861044927b"},
      {"gaussian_blur: {sigma: 15, border: mirror101}", "a92406f9ad48b2f6"},
      {"sobel", "d6fbd5168c0a0d5c"},
      {"sobel: {output: x, border: wrap}", "e5e2f71f66e0603f"},
      {"threshold: {level: 0.4}", "74d9538a6a44ece9"},
      {"threshold: {level: otsu}", "de64891e71246bea"},
  };
  return kStored;
}

template <class Sample>
std::vector<Sample> noise(const PixelFormat& format, double scale) {
  std::vector<Sample> samples(format.size.cells() * format.channels);
  std::uint32_t state = 1;
  for (Sample& sample : samples) {
    state = state * 1664525U + 1013904223U;
    sample = static_cast<Sample>((state >> 8U) * 0x1p-24 * scale);
  }
  return samples;
}

/// 8-bit RGB, 16-bit RGBA, and float with the values that devices could treat differently.
std::vector<std::string> write_inputs(const testing::Sandbox& sandbox) {
  const PixelFormat rgb{{197, 143}, 3, 3};
  sandbox.write_image("in/rgb.tif", rgb, noise<std::uint8_t>(rgb, 256).data());
  const PixelFormat rgba{{67, 35}, 4, 3, true, false, SampleType::uint16};
  sandbox.write_image("in/rgba.tif", rgba, noise<std::uint16_t>(rgba, 65536).data());
  const PixelFormat gray{.size = {331, 70}, .type = SampleType::float32};
  std::vector<float> values = noise<float>(gray, 1.5);
  std::size_t at = 0;
  for (const float odd : {std::nanf(""), HUGE_VALF, -HUGE_VALF, -0.0F, 0.0F, 1e-40F, -0.25F})
    values[at += 3] = odd;
  sandbox.write_image("in/float.tif", gray, values.data());
  return {"rgb.tif", "rgba.tif", "float.tif"};
}

}  // namespace

TEST_ON_BOTH_DEVICES("every filter gives its stored digest") {
  const testing::Sandbox sandbox;
  const std::vector<std::string> inputs = write_inputs(sandbox);
  int number = 0;
  for (const Stored& stored : stored_digests()) {
    const std::string name = "job" + std::to_string(++number);
    const std::string yaml =
        "name: " + name +
        "\nimage:\n  inputs: in\n  save: {depth: float, compression: none}\n  chain:\n    - " + stored.step;
    CAPTURE(stored.step);
    REQUIRE(sandbox.run(yaml, device, 1 + number % 3) == ExitCode::done);
    Sha256 hash;
    for (const std::string& input : inputs) {
      const Raster result = read_still_image(sandbox.path("out/" + name + "/images/" + input));
      hash.add(as_bytes(result.bytes.data(), result.bytes.size()));
    }
    CHECK(hash.digest().substr(0, 16) == stored.digest);
  }
}

TEST_CASE("every filter has a stored digest") {
  std::set<std::string> covered;
  for (const Stored& stored : stored_digests()) covered.insert(stored.step.substr(0, stored.step.find(':')));
  for (const FilterHelp& filter : filter_reference())
    CHECK_MESSAGE(covered.contains(filter.name), filter.name);
}
