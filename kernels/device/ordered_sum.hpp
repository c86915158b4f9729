#pragma once

// Sums with the same bits on every device. Terms are taken in chunks. In a chunk, lane j adds the terms
// j, j + 256, ... in order; the lanes are then folded in halves; and the host adds the chunks in order.
#include <algorithm>
#include <array>
#include <bit>

#include "kernels/device/buffer.hpp"
#include "kernels/device/for_each.hpp"

namespace gridkiln {

constexpr int kChunkTerms = 8 * kBlockThreads;

/// The terms of one chunk.
struct Segment {
  int begin;
  int end;
};

/// A sum's terms, cut into chunks from the first on.
struct EvenChunks {
  int count;
  GK_PORTABLE Segment operator[](int chunk) const {
    return {chunk * kChunkTerms, smaller(count, (chunk + 1) * kChunkTerms)};
  }
};

/// Several sums that are taken together.
template <int Count>
struct Sums {
  double values[Count];

  GK_PORTABLE void operator+=(const Sums& other) {
    for (int at = 0; at < Count; ++at) values[at] += other.values[at];
  }
};

#ifdef __CUDACC__
/// By a whole block. The result is thread 0's.
template <class Term>
__device__ __forceinline__ auto sum_chunk_in_block(Segment chunk, const Term& term) {
  using Sum = decltype(term(0));
  __shared__ Sum lanes[kBlockThreads];
  const int lane = threadIdx.x;
  Sum sum{};
#pragma unroll
  for (int offset = 0; offset < kChunkTerms; offset += kBlockThreads) {
    const int index = chunk.begin + offset + lane;
    if (index < chunk.end) sum += term(index);
  }
  lanes[lane] = sum;
  for (int half = kBlockThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (lane >= half) continue;
    sum += lanes[lane + half];
    lanes[lane] = sum;
  }
  return sum;
}

template <class Segments, class Term, class Sum>
__global__ void __launch_bounds__(kBlockThreads)
    sum_chunks_kernel(Segments segments, Term term, Sum* chunks) {
  const Sum sum = sum_chunk_in_block(segments[blockIdx.x], term);
  if (threadIdx.x == 0) chunks[blockIdx.x] = sum;
}
#endif

template <class Term, class Sum>
GK_VECTORISED void sum_chunk_on_host(Segment chunk, const Term term, Sum* result) {
  // Lanes without a term would add nothing.
  const auto count =
      static_cast<int>(std::bit_ceil<unsigned>(smaller(kBlockThreads, chunk.end - chunk.begin)));
  std::array<Sum, kBlockThreads> lanes;
  std::fill_n(lanes.begin(), count, Sum{});
  for (int first = chunk.begin; first < chunk.end; first += kBlockThreads) {
    visit_runs(term, first, smaller(first + kBlockThreads, chunk.end),
               [&](const auto own, int begin, int end) {
                 GK_INDEPENDENT_ITERATIONS
                 for (int index = begin; index < end; ++index) lanes[index - first] += own(index);
               });
  }
  for (int half = count / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  *result = lanes[0];
}

/// Leaves the sum of each chunk in `chunks`, on the stream's device. `term(index)` may also write.
template <class Segments, class Term, class Sum>
void sum_chunks([[maybe_unused]] const Stream& stream, Segments segments, int chunk_count, const Term& term,
                Sum* chunks) {
  if (chunk_count == 0) return;
#ifdef __CUDACC__
  if (stream.is_gpu()) {
    sum_chunks_kernel<<<chunk_count, kBlockThreads, 0, stream>>>(segments, term, chunks);
    return check_launch("launching a sum");
  }
#endif
  parallel_ranges(chunk_count, 4, [&](std::int64_t begin, std::int64_t end) {
    for (auto chunk = static_cast<int>(begin); chunk < end; ++chunk)
      sum_chunk_on_host(segments[chunk], term, chunks + chunk);
  });
}

template <class Sum>
Sum add_in_order(std::span<const Sum> chunks) {
  Sum total{};
  for (const Sum& chunk : chunks) total += chunk;
  return total;
}

/// Takes whole sums, and waits for each.
template <class Sum>
class Summer {
 public:
  template <class Term>
  Sum operator()(const Stream& stream, int count, const Term& term) {
    const int chunk_count = divide_up(count, kChunkTerms);
    chunks_.reserve(stream, chunk_count);
    sum_chunks(stream, EvenChunks{count}, chunk_count, term, chunks_.data());
    return add_in_order<Sum>(chunks_.read(chunk_count));
  }

 private:
  Buffer<Sum> chunks_;
};

}  // namespace gridkiln
