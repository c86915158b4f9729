#include "kernels/device/prefix_sum.hpp"

#include <utility>

#ifdef __CUDACC__
#include <cub/device/device_scan.cuh>

#include "kernels/device/cuda_check.cuh"
#endif

namespace gridkiln {

std::size_t prefix_sum_bytes([[maybe_unused]] const Stream& stream, [[maybe_unused]] int count) {
  std::size_t bytes = 1;
#ifdef __CUDACC__
  if (stream.is_gpu())
    check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, static_cast<std::uint32_t*>(nullptr), count),
          "sizing a prefix sum");
#endif
  return bytes;
}

void prefix_sum([[maybe_unused]] const Stream& stream, std::uint32_t* values, int count,
                [[maybe_unused]] const Buffer<std::byte>& scratch) {
#ifdef __CUDACC__
  if (std::size_t bytes = scratch.size(); stream.is_gpu())
    return check(cub::DeviceScan::ExclusiveSum(scratch.data(), bytes, values, count, cudaStream_t{stream}),
                 "launching a prefix sum");
#endif
  for (std::uint32_t sum = 0; std::uint32_t& value : std::span(values, count))
    sum += std::exchange(value, sum);
}

int lengths_to_starts(const Stream& stream, int* lengths, int count) {
  Buffer<std::byte> scratch;
  scratch.reserve(stream, prefix_sum_bytes(stream, count + 1));
  prefix_sum(stream, reinterpret_cast<std::uint32_t*>(lengths), count + 1, scratch);
  int total = 0;
  stream.read_back(&total, lengths + count, sizeof total);
  return total;
}

}  // namespace gridkiln
