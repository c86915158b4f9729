// NVIDIA NPP on the work of filter_kernels.cu. The build does not need NPP, so filter_kernels.py compiles
// this.
#include <npp.h>

#include <cmath>
#include <numeric>

#include "tools/benchmarks/timing.cuh"

namespace benchmark {
namespace {

NppStreamContext default_stream() {
  cudaDeviceProp card{};
  require(cudaGetDeviceProperties(&card, 0));
  return {nullptr,
          0,
          card.multiProcessorCount,
          card.maxThreadsPerMultiProcessor,
          card.maxThreadsPerBlock,
          card.sharedMemPerBlock,
          card.major,
          card.minor,
          0};
}

const float* gaussian_taps(int radius, double sigma) {
  std::vector<float> taps;
  for (int at = -radius; at <= radius; ++at) taps.push_back(std::exp(-0.5 * at * at / (sigma * sigma)));
  const double total = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (float& tap : taps) tap /= total;
  void* const memory = device_bytes(taps.size() * sizeof(float));
  require(cudaMemcpy(memory, taps.data(), taps.size() * sizeof(float), cudaMemcpyHostToDevice));
  return static_cast<const float*>(memory);
}

void measure(const std::string& folder) {
  constexpr int kStep = 3 * kWidth;
  constexpr NppiSize kSize{kWidth, kHeight};
  constexpr NppiBorderType kClamp = NPP_BORDER_REPLICATE;
  const NppStreamContext context = default_stream();
  const Npp8u* const in = read_input(folder);
  Npp8u* const out = device_bytes(3 * kPixels);
  const auto time = [&](const std::string& name, auto run) {
    report(folder, name, nullptr, out, 3, [&] {
      const NppStatus status = run();
      if (status != NPP_SUCCESS) throw std::runtime_error(name + ": NPP status " + std::to_string(status));
    });
  };

  for (const int radius : {7, 50}) {
    time("box" + std::to_string(radius), [&] {
      return nppiFilterBoxBorder_8u_C3R_Ctx(in, kStep, kSize, {0, 0}, out, kStep, kSize,
                                            {2 * radius + 1, 2 * radius + 1}, {radius, radius}, kClamp,
                                            context);
    });
  }
  const float* const taps = gaussian_taps(8, 2);
  time("gaussian", [&] {
    return nppiFilterGaussAdvancedBorder_8u_C3R_Ctx(in, kStep, kSize, {0, 0}, out, kStep, kSize, 17, taps,
                                                    kClamp, context);
  });
  Npp8u* const between = device_bytes(3 * kPixels);
  time("gaussian.in_two_passes", [&] {
    const NppStatus status = nppiFilterRowBorder32f_8u_C3R_Ctx(in, kStep, kSize, {0, 0}, between, kStep,
                                                               kSize, taps, 17, 8, kClamp, context);
    if (status != NPP_SUCCESS) return status;
    return nppiFilterColumnBorder32f_8u_C3R_Ctx(between, kStep, kSize, {0, 0}, out, kStep, kSize, taps, 17, 8,
                                                kClamp, context);
  });
  time("bilateral", [&] {
    return nppiFilterBilateralGaussBorder_8u_C3R_Ctx(in, kStep, kSize, {0, 0}, out, kStep, kSize, 6, 1,
                                                     25.5F * 25.5F, 3 * 3, kClamp, context);
  });

  // This median has no border, so it leaves out two pixels all round.
  constexpr NppiSize kInner{kWidth - 4, kHeight - 4};
  constexpr int kCorner = 2 * kStep + 2 * 3;
  Npp32u scratch_bytes = 0;
  nppiFilterMedianGetBufferSize_8u_C3R_Ctx(kInner, {5, 5}, &scratch_bytes, context);
  Npp8u* const scratch = device_bytes(scratch_bytes + 1);
  time("median", [&] {
    return nppiFilterMedian_8u_C3R_Ctx(in + kCorner, kStep, out + kCorner, kStep, kInner, {5, 5}, {2, 2},
                                       scratch, context);
  });
}

}  // namespace
}  // namespace benchmark

int main(int argc, char** argv) { return benchmark::run_program(argc, argv, benchmark::measure); }
