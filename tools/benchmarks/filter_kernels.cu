// Times filters from 8-bit RGB on the GPU to 8 bits on the GPU. filter_kernels.py runs it beside its peers.
#include "kernels/filters/colour.hpp"
#include "kernels/filters/neighbourhood.hpp"
#include "kernels/filters/transfer.hpp"
#include "tools/benchmarks/timing.cuh"

namespace gridkiln::filters {
namespace {

void measure(const std::string& folder) {
  Workspace workspace(Device{0});
  const PixelFormat format{.size = {benchmark::kWidth, benchmark::kHeight}, .channels = 3, .colours = 3};
  unsigned char* const output = benchmark::device_bytes(format.bytes());
  // The input lies where a JPEG decoded on the GPU does.
  const Buffer<std::byte> input = workspace.allocate(format.bytes());
  benchmark::require(
      cudaMemcpy(input.data(), benchmark::read_input(folder), format.bytes(), cudaMemcpyDefault));
  benchmark::require(cudaDeviceSynchronize());
  const auto report = [&](const char* name, int channels, const std::function<Image(Image)>& chain) {
    benchmark::report(folder, name, workspace.stream(), output, channels, [&] {
      pack(workspace, chain(workspace.adopt(format, input)), SampleType::uint8, output);
    });
  };

  constexpr Border kClamp = Border::clamp;
  report("copy", 3, [](Image image) { return image; });
  report("box7", 3, [&](Image image) { return box_blur(workspace, std::move(image), 7, kClamp); });
  report("box50", 3, [&](Image image) { return box_blur(workspace, std::move(image), 50, kClamp); });
  report("gaussian", 3, [&](Image image) { return gaussian_blur(workspace, std::move(image), 2, kClamp); });
  report("median", 3, [&](Image image) { return median(workspace, std::move(image), 2, kClamp); });
  report("bilateral", 3, [&](Image image) { return bilateral(workspace, std::move(image), 3, 0.1, kClamp); });
  report("edges", 1, [&](Image image) {
    image = grayscale(workspace, std::move(image), kRec709);
    image = gaussian_blur(workspace, std::move(image), 2, kClamp);
    return sobel(workspace, std::move(image), SobelOutput::magnitude, kClamp);
  });
}

}  // namespace
}  // namespace gridkiln::filters

int main(int argc, char** argv) { return benchmark::run_program(argc, argv, gridkiln::filters::measure); }
