// Stored digests of every filter's float32 results. Both devices must give them, so a machine without a
// GPU guards the GPU's bits too. Whether the values are right is for tests/python to say.
#include <set>

#include "runner/base/files/digest.hpp"
#include "runner/base/files/files.hpp"
#include "runner/formats/image/image_reader.hpp"
#include "runner/jobs/image/filters/filter_table.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/sandbox.hpp"

using namespace gridkiln;

namespace {

struct Stored {
  std::string step;
  std::string digest;
  std::string before = {};  // steps that make the inputs suit it
};

const std::vector<Stored>& stored_digests() {
  static const std::vector<Stored> kStored{
      {"box_blur: {radius: 2, border: mirror}", "510f3aa571260f8c"},
      {"box_blur: {radius: 7}", "fa6a8b9362dec012"},
      {"box_blur: {radius: 50, border: shrink}", "abbdfc3396711952"},
      {"box_blur: {radius: 150, border: wrap}", "3e6736c95483b4b9"},
      {"gaussian_blur: {sigma: 2}", "c384c2d9fa6ed0bd"},
      {"gaussian_blur: {sigma: 5, border: zero}", "01c2ffe8de9d4e7a"},
      {"gaussian_blur: {sigma: 7.7, border: wrap}", "e0d16bff2eac75f7"},
      {"gaussian_blur: {sigma: 15, border: mirror101}", "898159d652b97d5c"},
      {"sobel", "8195388d8183765d"},
      {"sobel: {output: x, border: wrap}", "449bbe42724a7e9a"},
      {"sobel: {output: y, border: zero}", "2758aee510e6417d"},
      {"laplacian: {border: mirror101}", "ab49870f9e384d65"},
      {"unsharp: {sigma: 1.5, amount: 0.7, border: shrink}", "909706d2b5bcbfc8"},
      {"convolve: {kernel: [[0.1, 0, -0.7], [1, 2, 3], [0.3, 0, 0]]}", "ca3417fc12fdce4f"},
      {"convolve: {kernel: [&row [1, 2, 3, 4, 5, 6, 7, 8, 9, 0.1, 0.2, 0.3, 0.4], *row, *row, *row, *row, "
       "*row, *row, *row, *row], border: wrap}",
       "9e7dd95aa039b749"},
      {"median: {radius: 1, border: zero}", "7382b2f5c6d6d041"},
      {"median: {radius: 2}", "e89665280d23706c"},
      {"median: {radius: 3, border: mirror}", "93025f837e0111b5"},
      {"median: {radius: 6, border: wrap}", "3899198814c4811d"},
      {"median: {radius: 46, border: mirror101}", "11fc426a4b4cb77c", "resize: {width: 35, height: 9}"},
      {"bilateral: {sigma: 3, sigma_range: 0.1}", "de404a3950c13c6b"},
      {"bilateral: {sigma: 1, sigma_range: 0.5, border: zero}", "6425b0fb5e076663",
       "channels: {order: [r, g, a]}"},
      {"bilateral: {sigma: 1, sigma_range: 0.5, border: wrap}", "58ce426a85870fba",
       "channels: {order: [r, g, b, 0]}"},
      {"bilateral: {sigma: 23, sigma_range: 2, border: mirror}", "dec0d45da6513285",
       "resize: {width: 35, height: 9}"},
      {"erode: {radius: 1}", "4071f2b656b632ae"},
      {"erode: {radius: 200, shape: disk, border: mirror}", "ba5f6d665a36deb6"},
      {"dilate: {radius: 40, border: zero}", "c062fd30b09293a0"},
      {"dilate: {radius: 120, border: mirror101}", "556835676ab989af"},
      {"open: {radius: 3, shape: disk, border: wrap}", "6113197cea597959"},
      {"close: {radius: 4}", "04f8acd46b89565e"},
      {"top_hat: {radius: 15, shape: disk}", "79436790f42d364a"},
      {"threshold: {level: 0.4}", "32e9670579e78afe"},
      {"threshold: {level: otsu}", "6e2893df44bc369a"},
      {"invert", "f0cd7f1471d340b0"},
      {"linear: {gain: 1.7, offset: -0.3}", "678bc4d49d10971a"},
      {"gamma: {value: 2.2}", "2c7e953da3f4903d"},
      {"gamma: {value: 0.01}", "5e2d2375b31c4917"},
      {"clamp: {min: 0, max: 0.6}", "0c2e839d080549e7"},
      {"normalize", "89028f32f03ebbee"},
      {"normalize: {low: 1.5, high: 97}", "a3a1513507aa355d"},
      {"srgb_to_linear", "b18501cd49b66366"},
      {"linear_to_srgb", "efaf4a7229390b6b"},
      {"replace_nonfinite: {value: 0.5}", "5ebf0dba6c6bcc36"},
      {"flat_field: {flat: in/rgb.tif, dark: dark.tif}", "8b169bf459bc692e",
       "resize: {width: 197, height: 143}, channels: {order: rgba}"},
      {"flat_field: {flat: dark.tif}", "98287612e48fd67e", "resize: {width: 197, height: 143}"},
      {"grayscale", "89322cd2e738917d"},
      {"grayscale: {weights: rec601}", "670c4b63784d1df7"},
      {"colormap", "bd86e939518f9f40", "channels: {order: [r, a]}"},
      {"colormap: {name: viridis, range: [0.2, 0.7]}", "bbe432865d86cf8a", "channels: {order: r}"},
      {"colormap: {name: coolwarm}", "e4f196d96efd0002", "channels: {order: r}"},
      {"colormap: {name: gray, range: [-1, 1]}", "f046e54cffb60076", "channels: {order: r}"},
      {"colormap: {name: classic}", "b6b6c7419a9bf78a", "channels: {order: r}"},
      {"channels: {order: bgra}", "ede96c4744a75b75"},
      {"flatten: {background: [1, 0.3, 0]}", "4c03814233ef3459", "channels: {order: [r, a]}"},
      {"flatten", "6cad2d052f7a04e8"},
      {"resize: {scale: 0.37}", "bf86c4ed67638a50"},
      {"resize: {width: 5, height: 1}", "d0a3320ff4af159f"},
      {"resize: {width: 400, filter: cubic}", "8c8200800cd162b8"},
      {"resize: {width: 90, height: 90, fit: cover, filter: linear}", "eb6831d802f1c8d1"},
      {"resize: {width: 90, height: 90, fit: inside, filter: box}", "d9e56dc58abf1dd9"},
      {"resize: {width: 50, height: 200, filter: nearest}", "823410e358ec48c6"},
      {"crop: {x: 3, width: 30, height: 11}", "40d95094d9e5e2c1"},
      {"pad: {left: 100, right: 1, top: 2, bottom: 70, border: mirror}", "9394afd46177e980"},
      {"flip: {axis: x}", "850acd7ac2e9a1d5"},
      {"flip: {axis: y}", "3e84393a7e298c09"},
      {"rotate: {degrees: 90}", "4c7c4eb56c4180c7"},
      {"rotate: {degrees: 180}", "d95df20eb2e1770d"},
      {"rotate: {degrees: 270}", "bdbf3640a70c2b3d"},
      {"rotate: {degrees: 33}", "cde84aa3207f14c9"},
      {"rotate: {degrees: -100, border: wrap}", "2cdf912afc608269"},
      {"fill_holes", "7f9ed577c5d08998", "threshold: {level: 0.5}"},
      {"label", "e2911b9a2440f8d4", "threshold: {level: 0.8}"},
  };
  return kStored;
}

template <class Sample>
std::vector<Sample> noise(const PixelFormat& format, double scale) {
  std::vector<Sample> samples(format.size.pixels() * format.channels);
  std::uint32_t state = 1;
  for (Sample& sample : samples) {
    state = state * 1664525U + 1013904223U;
    sample = static_cast<Sample>((state >> 8U) * 0x1p-24 * scale);
  }
  return samples;
}

/// 8-bit RGB, 16-bit RGBA, float with the values that devices could treat differently, and five halves.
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
  const PixelFormat bands{{41, 19}, 5, 5, false, false, SampleType::half};
  sandbox.write_image("in/bands.tif", bands, noise<std::uint16_t>(bands, 0x3e00).data());
  const PixelFormat dark{rgb.size};
  sandbox.write_image("dark.tif", dark, noise<std::uint8_t>(dark, 20).data());
  return {"rgb.tif", "rgba.tif", "float.tif", "bands.tif"};
}

}  // namespace

TEST_ON_BOTH_DEVICES("every filter gives its stored digest") {
  const testing::Sandbox sandbox;
  const std::vector<std::string> inputs = write_inputs(sandbox);
  int number = 0;
  for (const Stored& stored : stored_digests()) {
    const std::string name = "job" + std::to_string(++number);
    const std::string yaml = "name: " + name +
                             "\nimage:\n  inputs: in\n  save: {depth: float, compression: none}\n  chain: [" +
                             (stored.before.empty() ? "" : stored.before + ", ") + stored.step + "]";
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
  for (const config::FilterRow& filter : config::filter_table())
    CHECK_MESSAGE(covered.contains(filter.name), filter.name);
}
