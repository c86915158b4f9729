#pragma once

// What filter_kernels.cu and its peer share, so that both are timed in the same way.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace benchmark {

constexpr int kWidth = 3840;
constexpr int kHeight = 2160;
constexpr std::size_t kPixels = std::size_t{kWidth} * kHeight;

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// It lasts until the program ends.
inline unsigned char* device_bytes(std::size_t count) {
  unsigned char* memory = nullptr;
  require(cudaMalloc(&memory, count));
  require(cudaMemset(memory, 0, count));
  return memory;
}

/// Reads `folder`/input.raw, which is interleaved RGB, onto the GPU.
inline unsigned char* read_input(const std::string& folder) {
  std::vector<char> bytes(3 * kPixels);
  if (!std::ifstream(folder + "/input.raw", std::ios::binary).read(bytes.data(), bytes.size())) {
    throw std::runtime_error("cannot read " + folder + "/input.raw");
  }
  unsigned char* const input = device_bytes(bytes.size());
  require(cudaMemcpy(input, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
  require(cudaDeviceSynchronize());
  return input;
}

/// Prints `name` and the median microseconds of a `run`, and saves its output as `folder`/`name`.raw.
template <class Run>
void report(const std::string& folder, const std::string& name, cudaStream_t stream,
            const unsigned char* output, int channels, Run run) {
  constexpr int kRounds = 7;
  constexpr int kRunsInRound = 10;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  run();
  std::vector<float> milliseconds(kRounds);
  for (float& elapsed : milliseconds) {
    require(cudaEventRecord(start, stream));
    for (int index = 0; index < kRunsInRound; ++index) run();
    require(cudaEventRecord(end, stream));
    require(cudaEventSynchronize(end));
    require(cudaEventElapsedTime(&elapsed, start, end));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  std::printf("%s %.1f\n", name.c_str(), milliseconds[kRounds / 2] * 1000 / kRunsInRound);
  std::vector<char> bytes(channels * kPixels);
  require(cudaMemcpy(bytes.data(), output, bytes.size(), cudaMemcpyDeviceToHost));
  std::ofstream(folder + "/" + name + ".raw", std::ios::binary).write(bytes.data(), bytes.size());
}

/// Calls `measure` with the folder that the command line names.
template <class Measure>
int run_program(int argc, char** argv, Measure measure) {
  try {
    if (argc != 2)
      throw std::runtime_error("give the folder that holds input.raw, as filter_kernels.py does");
    measure(std::string(argv[1]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
    return 1;
  }
}

}  // namespace benchmark
