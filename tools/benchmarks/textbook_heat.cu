// The yardstick of the heat benchmark: each step is one kernel that stamps the heaters and one that blends
// through a texture, in blocks of 16 by 16. Prints the cell updates a second.
//   textbook_heat WIDTH HEIGHT STEPS float32|float64
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

#include "kernels/device/buffer.hpp"
#include "kernels/device/cuda_check.cuh"
#include "kernels/heat/update.hpp"

namespace {

using namespace gridkiln;

constexpr int kSide = 16;

template <class Real>
__device__ Real fetch(cudaTextureObject_t texture, int x, int y) {
  return reinterpret_bits<Real>(tex2D<std::conditional_t<sizeof(Real) == 4, unsigned, uint2>>(texture, x, y));
}

template <class Real>
__global__ void stamp(Real* field, cudaTextureObject_t heaters, int width) {
  const int x = blockIdx.x * kSide + threadIdx.x;
  const int y = blockIdx.y * kSide + threadIdx.y;
  const Real temperature = fetch<Real>(heaters, x, y);
  if (temperature != 0) field[std::size_t{1} * y * width + x] = temperature;
}

template <class Real>
__global__ void blend(Real* out, cudaTextureObject_t in, int width, Real k) {
  const int x = blockIdx.x * kSide + threadIdx.x;
  const int y = blockIdx.y * kSide + threadIdx.y;
  out[std::size_t{1} * y * width + x] =
      heat::update(fetch<Real>(in, x, y), fetch<Real>(in, x, y - 1), fetch<Real>(in, x, y + 1),
                   fetch<Real>(in, x - 1, y), fetch<Real>(in, x + 1, y), k);
}

template <class Real>
struct Grid {
  Grid(const std::vector<Real>& values, std::size_t width, std::size_t height, const Stream& stream)
      : cells(stream, values), texture(cells.texture({sizeof(Real), width, height, width * sizeof(Real)})) {}
  Buffer<Real> cells;
  cudaTextureObject_t texture;
};

template <class Real>
double updates_a_second(int width, int height, int steps) {
  const Stream stream({0});
  std::vector<Real> values(std::size_t{1} * width * height);
  for (std::size_t y = height * 311L / 1024; y < height * 601UL / 1024; ++y) {
    std::fill_n(&values[y * width + width * 301L / 1024], width * 299L / 1024, Real{1});
  }
  const Grid<Real> heaters(values, width, height, stream);
  std::minstd_rand noise;
  for (Real& value : values) value = static_cast<Real>(noise()) / static_cast<Real>(noise.max());
  Grid<Real> field(values, width, height, stream);
  Grid<Real> next(values, width, height, stream);
  const auto run = [&](int count) {
    const dim3 blocks(width / kSide, height / kSide);
    for (int step = 0; step < count; ++step) {
      stamp<<<blocks, dim3(kSide, kSide), 0, stream>>>(field.cells.data(), heaters.texture, width);
      blend<<<blocks, dim3(kSide, kSide), 0, stream>>>(next.cells.data(), field.texture, width, Real{0.25});
      std::swap(field, next);
    }
    check_launch("stepping");
    stream.wait();
  };
  run(10);
  const auto start = std::chrono::steady_clock::now();
  run(steps);
  return static_cast<double>(values.size()) * steps /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: textbook_heat WIDTH HEIGHT STEPS float32|float64");
  const int width = std::stoi(argv[1]);
  const int height = std::stoi(argv[2]);
  if (width % kSide != 0 || height % kSide != 0)
    throw std::invalid_argument("the sides must be multiples of 16");
  const auto measure = std::string(argv[4]) == "float64" ? updates_a_second<double> : updates_a_second<float>;
  std::printf("%.6e\n", measure(width, height, std::stoi(argv[3])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
