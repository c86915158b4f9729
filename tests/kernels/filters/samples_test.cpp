#include "kernels/filters/samples.hpp"

#include <limits>
#include <numeric>

#include "kernels/filters/transfer.hpp"
#include "tests/support/devices.hpp"

using namespace gridkiln;

namespace {

template <class To, class From>
std::vector<To> convert(Device device, const std::vector<From>& samples, SampleType from, SampleType to) {
  filters::Workspace workspace(device);
  std::vector<To> result(samples.size());
  const PixelFormat format{.size = {static_cast<int>(samples.size()), 1}, .type = from};
  filters::download(workspace, workspace.upload(format, samples.data()), to, result.data());
  return result;
}

template <class Stored>
std::vector<Stored> every_value() {
  std::vector<Stored> values(std::size_t{1} << 8 * sizeof(Stored));
  std::iota(values.begin(), values.end(), 0);
  return values;
}

template <class Stored>
void check_whole_numbers(Device device, SampleType type) {
  const std::vector<Stored> values = every_value<Stored>();
  const std::vector<float> floats = convert<float>(device, values, type, SampleType::float32);
  for (const Stored value : values)
    REQUIRE(floats[value] == static_cast<float>(value) / std::numeric_limits<Stored>::max());
  CHECK(convert<Stored>(device, floats, SampleType::float32, type) == values);
}

}  // namespace

TEST_ON_BOTH_DEVICES("every 8- and 16-bit sample is divided exactly and comes back") {
  check_whole_numbers<std::uint8_t>(device, SampleType::uint8);
  check_whole_numbers<std::uint16_t>(device, SampleType::uint16);
}

TEST_ON_BOTH_DEVICES("every half has its value, and midpoints round to even") {
  const std::vector<float> floats =
      convert<float>(device, every_value<std::uint16_t>(), SampleType::half, SampleType::float32);
  std::vector<float> midpoints;
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const double unit = std::ldexp(1, std::max(exponent, 1) - 25);
    REQUIRE(floats[bits] == unit * (bits % 1024 + (exponent > 0 ? 1024 : 0)));
    REQUIRE(floats[bits + 0x8000] == -floats[bits]);
    midpoints.push_back(static_cast<float>(floats[bits] + unit / 2));
  }
  const auto back = convert<std::uint16_t>(device, floats, SampleType::float32, SampleType::half);
  const auto rounded = convert<std::uint16_t>(device, midpoints, SampleType::float32, SampleType::half);
  for (int bits = 0; bits < 0x10000; ++bits)
    REQUIRE(back[bits] == ((bits & 0x7fff) > 0x7c00 ? 0x7e00 : bits));
  for (int bits = 0; bits < 0x7c00; ++bits) REQUIRE(rounded[bits] == bits + bits % 2);
}

TEST_ON_BOTH_DEVICES("whole-number depths clamp and round ties to even") {
  const std::vector<float> values{-1, 2, std::nanf(""), HUGE_VALF, 0.5F, 2.5F / 255, 3.5F / 255};
  CHECK(convert<std::uint8_t>(device, values, SampleType::float32, SampleType::uint8) ==
        std::vector<std::uint8_t>{0, 255, 0, 255, 128, 2, 4});
  CHECK(convert<std::uint8_t>(device, std::vector<std::uint16_t>{0, 255, 256, 4095, 65535},
                              SampleType::uint16,
                              SampleType::uint8) == std::vector<std::uint8_t>{0, 1, 1, 16, 255});
}
