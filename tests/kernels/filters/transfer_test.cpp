#include "kernels/filters/transfer.hpp"

#include "kernels/filters/colour.hpp"
#include "kernels/filters/tone.hpp"
#include "tests/support/devices.hpp"

using namespace gridkiln;
using namespace gridkiln::filters;

namespace {

Buffer<std::byte> on_device(Workspace& workspace, const std::vector<std::uint8_t>& samples) {
  const Buffer<std::byte> pixels = workspace.allocate(samples.size());
  pixels.write(std::as_bytes(std::span(samples)));
  return pixels;
}

}  // namespace

// On the GPU, a width of 64 is read in place and packed by fours, 68 is only packed so, and 67 is neither.
TEST_ON_BOTH_DEVICES("pixels in the device's own memory are filtered and packed at any width") {
  Workspace workspace(device);
  for (const int width : {64, 68, 67}) {
    CAPTURE(width);
    const PixelFormat format{{width, 37}, 3, 3};
    std::vector<std::uint8_t> samples(format.bytes());
    for (std::size_t at = 0; at < samples.size(); ++at) samples[at] = static_cast<std::uint8_t>(at * 7 % 253);
    const Image image = workspace.adopt(format, on_device(workspace, samples));
    workspace.table(std::vector<std::uint8_t>(samples.size()));  // would take that memory, if it were free
    workspace.settle();

    std::vector<std::uint8_t> result(samples.size());
    download(workspace, linear(workspace, image, -1, 1), SampleType::uint8, result.data());
    for (std::size_t at = 0; at < samples.size(); ++at) REQUIRE(result[at] == 255 - samples[at]);
    download(workspace, grayscale(workspace, image, kRec601), SampleType::uint8, result.data());
    for (std::size_t at = 0; at < samples.size(); at += 3) {
      const double gray = 0.299 * samples[at] + 0.587 * samples[at + 1] + 0.114 * samples[at + 2];
      REQUIRE(std::abs(result[at / 3] - gray) < 0.501);
    }
  }
}
