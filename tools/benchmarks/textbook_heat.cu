// The yardstick of the heat benchmark: each step is one kernel that stamps the heaters and one that blends
// through a texture, in blocks of 16 by 16. A volume has no heaters, and one kernel a step. Prints the cell
// updates a second.
//   textbook_heat SIDE 2|3 STEPS float32|float64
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

/// The side is a power of two, and the faces are periodic.
template <class Real>
__global__ void blend_volume(Real* out, const Real* __restrict__ in, int side, Real k) {
  const int x = blockIdx.x * 32 + threadIdx.x;
  const int y = blockIdx.y * 8 + threadIdx.y;
  const int z = blockIdx.z;
  const auto at = [=](int i, int j, int l) {
    return (static_cast<std::size_t>(l & (side - 1)) * side + (j & (side - 1))) * side + (i & (side - 1));
  };
  out[at(x, y, z)] =
      heat::update(in[at(x, y, z)], in[at(x, y - 1, z)], in[at(x, y + 1, z)], in[at(x - 1, y, z)],
                   in[at(x + 1, y, z)], in[at(x, y, z - 1)], in[at(x, y, z + 1)], k);
}

template <class Step>
double steps_a_second(const Stream& stream, int steps, Step step) {
  const auto run = [&](int count) {
    for (int taken = 0; taken < count; ++taken) step();
    check_launch("stepping");
    stream.wait();
  };
  run(10);
  const auto start = std::chrono::steady_clock::now();
  run(steps);
  return steps / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Real>
std::vector<Real> noise(std::size_t count) {
  std::minstd_rand random;
  std::vector<Real> values(count);
  for (Real& value : values) value = static_cast<Real>(random()) / static_cast<Real>(random.max());
  return values;
}

template <class Real>
struct Grid {
  Grid(const std::vector<Real>& values, std::size_t width, std::size_t height, const Stream& stream)
      : cells(stream, values), texture(cells.texture({sizeof(Real), width, height, width * sizeof(Real)})) {}
  Buffer<Real> cells;
  cudaTextureObject_t texture;
};

template <class Real>
double plane_updates(int side, int steps) {
  const Stream stream({0});
  std::vector<Real> values(std::size_t{1} * side * side);
  for (std::size_t y = side * 311L / 1024; y < side * 601UL / 1024; ++y) {
    std::fill_n(&values[y * side + side * 301L / 1024], side * 299L / 1024, Real{1});
  }
  const Grid<Real> heaters(values, side, side, stream);
  values = noise<Real>(values.size());
  Grid<Real> field(values, side, side, stream);
  Grid<Real> next(values, side, side, stream);
  const dim3 blocks(side / kSide, side / kSide);
  return values.size() * steps_a_second(stream, steps, [&] {
           stamp<<<blocks, dim3(kSide, kSide), 0, stream>>>(field.cells.data(), heaters.texture, side);
           blend<<<blocks, dim3(kSide, kSide), 0, stream>>>(next.cells.data(), field.texture, side,
                                                            Real{0.25});
           std::swap(field, next);
         });
}

template <class Real>
double volume_updates(int side, int steps) {
  const Stream stream({0});
  Buffer<Real> field(stream, noise<Real>(std::size_t{1} * side * side * side));
  Buffer<Real> next(stream, field.size());
  return field.size() * steps_a_second(stream, steps, [&] {
           blend_volume<<<dim3(side / 32, side / 8, side), dim3(32, 8), 0, stream>>>(
               next.data(), field.data(), side, Real{0.15});
           std::swap(field, next);
         });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: textbook_heat SIDE 2|3 STEPS float32|float64");
  const int side = std::stoi(argv[1]);
  if (side < 32 || (side & (side - 1)) != 0)
    throw std::invalid_argument("the side must be a power of two, from 32");
  const bool is_double = std::string(argv[4]) == "float64";
  const auto measure = std::string(argv[2]) == "3"
                           ? (is_double ? volume_updates<double> : volume_updates<float>)
                           : (is_double ? plane_updates<double> : plane_updates<float>);
  std::printf("%.6e\n", measure(side, std::stoi(argv[3])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
